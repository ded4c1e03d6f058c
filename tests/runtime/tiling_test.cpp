#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <gmock/gmock.h>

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
    EXPECT_TRUE(std::ranges::any_of(runtime.stats(), [](const KernelStats& kernel) {
        return kernel.reasons.contains("it follows another kernel, tile by tile");
    }));
}

struct Increase {
    int failing_value = -1;

    void operator()(Item<1> i, View<const int> in, View<int> out) const {
        if (in[i] == failing_value && i[0] == in.size() / 2) throw std::runtime_error("planted");
        out[i] = in[i] + 1;
    }
};

TEST(ElementWiseKernels, FailOneByOneThoughTheyRunTileByTile) {
    Runtime runtime{"cpu:threads=2"};
    Queue queue{runtime};
    // Which sizes are neither too brief nor too long for tiles depends on the machine.
    for (int round = 0, was_tiled = 0; was_tiled == 0; ++round) {
        const Index size = Index{1} << (17 + round % 6);
        std::vector<Buffer<int>> buffers(5);
        for (Buffer<int>& buffer : buffers) buffer = {runtime, size, 0};
        // The first times are checked.
        queue.dispatch(Grid{size}, Increase{-1}, reads(buffers[0], each), overwrites(buffers[1], each)).wait();
        queue.dispatch(Grid{size}, Increase{2}, reads(buffers[0], each), overwrites(buffers[1], each)).wait();
        Signal gate{1};
        queue.barrier_and({gate});
        std::vector<Event> events;
        events.reserve(4);
        for (std::size_t step = 0; step < 4; ++step)
            events.push_back(queue.dispatch(Grid{size}, Increase{2}, reads(buffers[step], each),
                                            overwrites(buffers[step + 1], each)));
        gate.store(0);
        EXPECT_THAT(values_of(buffers[2]), Each(2));
        EXPECT_THROW_SAYING(events[2].wait(), std::exception, "planted");
        EXPECT_THROW_SAYING(events[3].wait(), std::exception, "planted");
        EXPECT_THROW_SAYING(values_of(buffers[4]), std::exception, "planted");
        for (const KernelStats& kernel : runtime.stats())
            was_tiled += static_cast<int>(kernel.reasons.count("it follows another kernel, tile by tile"));
    }
}

}  // namespace
}  // namespace tandem::test
