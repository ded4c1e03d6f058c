#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <atomic>
#include <thread>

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

/// Gives all work to one device, and notes what the CPU was expected to take.
struct CpuWatcher final : Policy {
    const char* share(const Situation& situation, std::span<double> weights) const override {
        cpu_seconds = situation.candidates.front().alone_seconds.value_or(0);
        weights[device] = 1;
        return "it was told to";
    }
    bool rebalances() const override { return false; }

    DeviceId device = cpu_device;
    mutable double cpu_seconds = 0;
};

TEST(Planning, ExpectsLessOfTheCpuWhileHostTasksHoldItsThreads) {
    constexpr int tasks = 8;
    const auto watcher = std::make_shared<CpuWatcher>();
    Runtime runtime{{.devices = "cpu:threads=4,emulated", .policy = watcher}};
    Queue queue{runtime};
    Buffer<int> data{runtime, 100'000};
    const auto fill = [&] { return queue.dispatch(Grid{data.size()}, test::Iota{}, writes(data, each)); };

    Signal morning{1};
    Queue night{runtime};
    const Event dawn = night.barrier_and({morning});
    Signal awake{tasks};
    for (int task = 0; task < tasks; ++task) queue.submit([&] { awake.subtract(1), dawn.wait(); }, named("sleeper"));
    awake.wait(Condition::equal, 0);
    for (int run = 0; run < 10; ++run) fill().wait();
    watcher->device = 1;

    // The last sleepers may take a while to fall asleep.
    double slowdown = 0;
    for (int attempt = 0; attempt < 100 && slowdown < 2; ++attempt) {
        std::this_thread::sleep_for(std::chrono::milliseconds{attempt});
        fill().wait();
        const double beside_sleepers = watcher->cpu_seconds;
        std::atomic<bool> is_over{false};
        std::vector<Event> hogs(tasks);
        for (Event& hog : hogs) hog = queue.submit([&] { is_over.wait(false); }, named("hog"));
        runtime.stats();  // Takes a turn, so all are on the CPU.
        fill().wait();
        slowdown = watcher->cpu_seconds / beside_sleepers;
        is_over = true;
        is_over.notify_all();
        for (const Event& hog : hogs) hog.wait();
    }
    morning.store(0);
    queue.wait();
    EXPECT_GE(slowdown, 2) << "from " << watcher->cpu_seconds / slowdown << " s";
}

TEST(Chaining, DependentKernelsEnterTheStreamBeforeTheFirstHasEnded) {
    // The emulated device counts operations as they are issued. Had the second kernel waited on the host for the
    // first, the independent third would have been operation 2, and would have met the fault.
    Runtime runtime{{.devices = "emulated:fault=2", .on_unobserved_failure = [](const std::string&) {}}};
    Queue queue{runtime};
    Signal gate{1};
    const Event first = queue.dispatch(Grid{1}, [&](Item<1>) { gate.wait(Condition::equal, 0); });
    const Event second = queue.dispatch(
        Grid{1}, [](Item<1>) {}, after(first));
    const Event third = queue.dispatch(Grid{1}, [](Item<1>) {});
    EXPECT_NO_THROW(third.wait());
    gate.store(0);
    EXPECT_THROW_SAYING(second.wait(), Error, "injected fault");
}

}  // namespace
}  // namespace tandem
