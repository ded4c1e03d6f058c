#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>
#include <support/scratch_folder.hpp>

#include <nlohmann/json.hpp>

#include <atomic>

namespace tandem {
namespace {

using ::testing::ElementsAre;

std::vector<Index> slices_by_device(const Event& event, std::size_t devices) {
    std::vector<Index> slices(devices);
    for (const ChunkRecord& chunk : event.chunks()) slices.at(chunk.device) += chunk.slices.size();
    return slices;
}

class Splits : public ::testing::Test {
protected:
    template <class... Options>
    Event fill(const Options&... options) {
        return queue.dispatch(Grid{1000}, test::Iota{}, writes(data, each), options...);
    }

    Runtime runtime{"cpu,emulated,emulated"};
    Queue queue{runtime};
    Buffer<int> data{runtime, 1000};
};

TEST_F(Splits, FollowAFixedRatioAndADeviceSet) {
    EXPECT_THAT(slices_by_device(fill(with_policy(fixed_ratio({1, 3, 6}))), 3), ElementsAre(100, 300, 600));
    EXPECT_THAT(slices_by_device(fill(with_policy(fixed_ratio({1, 3, 6})), on({0, 1})), 3), ElementsAre(250, 750, 0));
    EXPECT_THAT(slices_by_device(fill(on({2})), 3), ElementsAre(0, 0, 1000));
    EXPECT_THAT(slices_by_device(fill(with_policy(one_device(1))), 3), ElementsAre(0, 1000, 0));
    EXPECT_THROW_SAYING(fill(on({9})).wait(), Error, "none of the devices that it may use is there");
}

TEST_F(Splits, FollowTheUsersOwnPolicy) {
    struct LastDevice final : Policy {
        explicit LastDevice(double last_weight) : weight(last_weight) {}
        const char* share(const Situation& /*situation*/, std::span<double> weights) const override {
            weights.back() = weight;
            return "it is the last";
        }
        bool rebalances() const override { return false; }
        double weight;
    };
    EXPECT_THAT(slices_by_device(fill(with_policy(std::make_shared<LastDevice>(1))), 3), ElementsAre(0, 0, 1000));
    EXPECT_THROW_SAYING(fill(with_policy(std::make_shared<LastDevice>(0))).wait(), Error, "none above 0");
}

/// Gives all work to the accelerator, and notes what the CPU was expected to take.
struct CpuWatcher final : Policy {
    const char* share(const Situation& situation, std::span<double> weights) const override {
        cpu_seconds = situation.candidates.front().alone_seconds.value_or(0);
        weights.back() = 1;
        return "it was told to";
    }
    bool rebalances() const override { return false; }

    mutable double cpu_seconds = 0;
};

Event run_item(Queue& queue) {
    return queue.dispatch(Grid{1}, [](Item<1>) {});
}

/// A cost model by which `run_item` takes the CPU one second.
std::string costs_of_a_second(const std::string& devices) {
    const test::ScratchFolder folder;
    Runtime runtime{{.devices = devices, .policy = one_device(cpu_device)}};
    Queue queue{runtime};
    run_item(queue).wait();
    runtime.save_cost_model(folder / "costs.json");
    nlohmann::json costs = nlohmann::json::parse(test::content_of(folder / "costs.json"));
    nlohmann::json& kernel = costs.at("kernels").at(0);
    kernel.at("curves").at(0).at(0).at("seconds_per_work") = {1};
    kernel.at("sizes").at(0).at("devices").at(0).at("alone") = {1};
    return costs.dump();
}

TEST(Planning, ExpectsLessOfTheCpuWhileHostTasksHoldItsThreads) {
    constexpr int tasks = 8;
    const std::string devices = "cpu:threads=4,emulated";
    const test::ScratchFolder folder;
    const auto watcher = std::make_shared<CpuWatcher>();
    Runtime runtime{{.devices = devices,
                     .policy = watcher,
                     .cost_model_file = folder.write("costs.json", costs_of_a_second(devices)),
                     .power = {.sysfs = folder / "none"}}};  // A sensor's clock would scale the costs.
    Queue queue{runtime};
    const auto cpu_seconds = [&] {
        run_item(queue).wait();
        return watcher->cpu_seconds;
    };
    ASSERT_EQ(cpu_seconds(), 1);

    Signal morning{1};
    Queue night{runtime};
    const Event dawn = night.barrier_and({morning});
    Signal awake{tasks};
    for (int task = 0; task < tasks; ++task) queue.submit([&] { awake.subtract(1), dawn.wait(); }, named("sleeper"));
    awake.wait(Condition::equal, 0);
    // The last sleepers may take a while to fall asleep. If they still count then, this never ends.
    while (cpu_seconds() != 1) continue;

    std::atomic<bool> is_over{false};
    for (int task = 0; task < tasks; ++task) queue.submit([&] { is_over.wait(false); }, named("hog"));
    EXPECT_EQ(cpu_seconds(), 4) << "one thread of four is left";
    is_over = true;
    is_over.notify_all();
    morning.store(0);
    queue.wait();
}

TEST(Chaining, DependentKernelsEnterTheStreamBeforeTheFirstHasEnded) {
    Runtime runtime{"emulated"};
    Queue queue{runtime};
    Signal gate{1};
    const Event first = queue.dispatch(Grid{1}, [&](Item<1>) { gate.wait(Condition::equal, 0); });
    const Event second = queue.dispatch(
        Grid{1}, [](Item<1>) {}, after(first));
    // The third is planned only once the second is in the stream. If that waits on the host, this never ends.
    const Event third = queue.dispatch(
        Grid{1}, [](Item<1>) {}, after(second));
    while (runtime.stats().size() < 3) std::this_thread::yield();
    EXPECT_FALSE(first.ready());
    gate.store(0);
    third.wait();
}

}  // namespace
}  // namespace tandem
