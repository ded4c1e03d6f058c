#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>
#include <support/scratch_folder.hpp>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace tandem::test {
namespace {

using ::testing::Each;

constexpr Index side = 256;
constexpr Index buffer_bytes = side * side * sizeof(int);

Index copied_bytes(const Runtime& runtime) {
    Index bytes = 0;
    for (const KernelStats& kernel : runtime.stats()) {
        for (const DeviceStats& device : kernel.devices) bytes += device.bytes_to_device + device.bytes_to_host;
    }
    return bytes;
}

bool has_used_tiles(const Runtime& runtime) {
    return std::ranges::any_of(runtime.stats(), [](const KernelStats& kernel) {
        return kernel.reasons.contains("it follows another kernel, tile by tile");
    });
}

/// What 40 steps of a stencil copy, in buffers, once some have run.
double traffic_of_steps(const std::string& devices, bool are_queued) {
    Runtime runtime{devices};
    Queue queue{runtime};
    Buffer<int> now{runtime, {side, side}, 1};
    Buffer<int> next{runtime, {side, side}};
    const auto step = [&] {
        std::swap(now, next);
        return queue.dispatch(Grid{side, side}, Stencil{}, reads(next, halo(1)), overwrites(now, each));
    };
    for (int count = 0; count < 4; ++count) step().wait();
    const Index before = copied_bytes(runtime);
    Signal gate{are_queued ? 1 : 0};
    queue.barrier_and({gate});
    for (int count = 0; count < 40; ++count) are_queued ? static_cast<void>(step()) : step().wait();
    gate.store(0);
    queue.wait();
    return static_cast<double>(copied_bytes(runtime) - before) / buffer_bytes;
}

TEST(DataThatDoesNotFit, StaysOnTheDeviceAsFarAsItDoes) {
    // A quarter of it goes in and out in each step.
    EXPECT_LT(traffic_of_steps("emulated:capacity=480K", false), 40 * 0.6);
}

TEST(DataThatDoesNotFit, GoesThroughManyQueuedKernelsBeforeItLeaves) {
    EXPECT_LT(traffic_of_steps("emulated:capacity=256K", true), 12);
}

/// Leaves all to the CPU, and notes what the accelerator would take for the first dispatch.
class FirstOffer final : public Policy {
public:
    const char* share(const Situation& situation, std::span<double> weights) const override {
        if (seconds == 0) seconds = situation.candidates.back().seconds_for(1, 0);
        weights.front() = 1;
        return "";
    }
    bool rebalances() const override { return false; }

    mutable double seconds = 0;
};

TEST(DataThatDoesNotFit, IsExpectedToPassOnceForARowOfKernels) {
    const auto seconds_in_row_of = [](int kernels) {
        const auto offer = std::make_shared<FirstOffer>();
        Runtime runtime{{.devices = "cpu,emulated:capacity=1M", .policy = offer}};
        Queue queue{runtime};
        std::vector<int> values(1 << 22);
        auto counts = Buffer<int>::wrap(runtime, values);
        Signal gate{1};
        queue.barrier_and({gate});
        for (int count = 0; count < kernels; ++count)
            queue.dispatch(
                Grid{counts.size()}, [](Item<1> i, View<int> all) { ++all[i]; }, updates(counts, each));
        gate.store(0);
        queue.wait();
        return offer->seconds;
    };
    EXPECT_LT(seconds_in_row_of(10), seconds_in_row_of(1) / 5);
}

TEST(DataThatDoesNotFit, StopsAtAKernelThatIsCancelledBetweenTwoTiles) {
    constexpr Index size = 1 << 18;
    Runtime runtime{"emulated:capacity=256K"};
    Queue queue{runtime};
    Buffer<int> counts{runtime, size, 0};
    std::vector<Event> events;
    std::atomic<int> cancellations{0};
    const auto count = [&](Item<1> i, View<int> values) {
        if (++values[i] == 2 && i[0] == size - 1) cancellations += events[5].cancel() ? 1 : 0;
    };
    const auto step = [&] { return queue.dispatch(Grid{size}, count, updates(counts, each)); };
    step().wait();  // It is checked, and so goes alone.
    Signal gate{1};
    queue.barrier_and({gate});
    std::generate_n(std::back_inserter(events), 8, step);
    gate.store(0);
    events[4].wait();
    EXPECT_EQ(cancellations, 1);
    EXPECT_THROW(events[5].wait(), Cancelled);
    EXPECT_THROW(events[7].wait(), Error);
    EXPECT_TRUE(has_used_tiles(runtime));
}

struct Increase {
    /// A checked dispatch would go alone.
    static constexpr bool skips_first_check = true;

    void operator()(Item<1> i, View<const int> in, View<int> out) const {
        if (in[i] == 2 && i[0] == in.size() / 2) throw std::runtime_error("planted");
        out[i] = in[i] + 1;
    }
};

Event increase(Queue& queue, const Buffer<int>& in, Buffer<int>& out) {
    return queue.dispatch(Grid{in.size()}, Increase{}, reads(in, each), overwrites(out, each));
}

/// A cost model by which `increase` takes a millisecond, which is neither too brief nor too long for tiles.
std::string costs_of_a_millisecond(const std::string& devices, Index size) {
    const ScratchFolder folder;
    Runtime runtime{devices};
    Queue queue{runtime};
    Buffer<int> out{runtime, size};
    increase(queue, {runtime, size, 0}, out).wait();
    runtime.save_cost_model(folder / "costs.json");
    nlohmann::json costs = nlohmann::json::parse(content_of(folder / "costs.json"));
    costs.at("kernels").at(0).at("sizes").at(0).at("devices").at(0).at("alone") = {1e-3 / static_cast<double>(size)};
    return costs.dump();
}

TEST(ElementWiseKernels, FailOneByOneThoughTheyRunTileByTile) {
    constexpr Index size = 1 << 17;
    const std::string devices = "cpu:threads=2";
    const ScratchFolder folder;
    Runtime runtime{{.devices = devices,
                     .cost_model_file = folder.write("costs.json", costs_of_a_millisecond(devices, size)),
                     .power = {.sysfs = folder / "none"}}};  // A sensor's clock would scale the costs.
    Queue queue{runtime};
    std::vector<Buffer<int>> buffers(5);
    for (Buffer<int>& buffer : buffers) buffer = {runtime, size, 0};
    Signal gate{1};
    queue.barrier_and({gate});
    std::array<Event, 4> events;
    for (std::size_t step = 0; step < events.size(); ++step)
        events[step] = increase(queue, buffers[step], buffers[step + 1]);
    gate.store(0);
    EXPECT_THAT(values_of(buffers[2]), Each(2));
    EXPECT_THROW_SAYING(events[2].wait(), std::exception, "planted");
    EXPECT_THROW_SAYING(events[3].wait(), std::exception, "planted");
    EXPECT_THROW_SAYING(values_of(buffers[4]), std::exception, "planted");
    EXPECT_TRUE(has_used_tiles(runtime));
}

}  // namespace
}  // namespace tandem::test
