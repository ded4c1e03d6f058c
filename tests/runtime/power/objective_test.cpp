// How well objectives are met is tested in virtual time, in the lab's tests.

#include "on_made_up_machine.hpp"

#include <atomic>
#include <numeric>
#include <random>
#include <set>

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

class Objectives : public OnMadeUpMachine {
protected:
    /// Without sensors, so that the assumed figures are all there is.
    RuntimeOptions assuming(const std::string& devices, std::map<std::string, PowerDraw> draws) const {
        return {.devices = devices, .power = {.assumed = std::move(draws), .sysfs = machine.folder() / "none"}};
    }

    static std::set<DeviceId> devices_of(const Event& event) {
        std::set<DeviceId> devices;
        for (const ChunkRecord& chunk : event.chunks()) devices.insert(chunk.device);
        return devices;
    }

    static Event nap(Queue& queue) {
        return queue.dispatch(Grid{16}, [](Item<1>) { std::this_thread::sleep_for(200us); });
    }
};

TEST_F(Objectives, LeaveResultsAsTheyAre) {
    std::mt19937 random{3};
    Runtime runtime{assuming("cpu,emulated,emulated", {})};
    std::vector<Queue> queues;
    for (const Objective& objective :
         {least_time, least_energy, least_energy_delay, least_time.within(32), least_energy.within(7, {1})})
        queues.emplace_back(runtime, QueueOptions{.objective = objective});
    constexpr Index size = 5000;
    Buffer<int> data{runtime, size};
    Graph twice{runtime};
    const auto add = [](Item<1> i, View<int> values) { values[i] += static_cast<int>(i[0]); };
    for (int node = 0; node < 2; ++node) twice.dispatch(Grid{size}, add, updates(data, each), on({1}));
    int added = 0;
    for (int step = 0; step < 200; ++step) {
        Queue& queue = queues[random() % queues.size()];
        const unsigned kind = random() % 4;
        const Event done = kind == 0 ? queue.replay(twice)
                                     : queue.dispatch(Grid{size}, add, updates(data, kind == 1 ? whole : each),
                                                      with_policy(kind == 2 ? fixed_ratio({1, 2, 1}) : nullptr));
        added += kind == 0 ? 2 : 1;
        if (random() % 3 == 0) done.wait();
    }
    const HostAccess<const int> values = data.read();
    for (Index i = 0; i < size; ++i) ASSERT_EQ(values[i], added * i) << i;
}

TEST_F(Objectives, OfAQueueLeaveOutTheDeviceThatWastesEnergy) {
    for (const DeviceId frugal : {0, 1}) {
        Runtime runtime{assuming("cpu:threads=1,emulated",
                                 {{"cpu", {0, frugal == 0 ? 1.0 : 1e4}}, {"emulated0", {0, frugal == 1 ? 1.0 : 1e4}}})};
        Queue queue{runtime, {.objective = least_energy}};
        for (int in_a_row = 0; in_a_row < 10;) in_a_row = devices_of(nap(queue)) == std::set{frugal} ? in_a_row + 1 : 0;
        EXPECT_EQ(runtime.stats().front().reason, "it takes the least energy");
    }
}

TEST_F(Objectives, CountIdlePower) {
    Runtime runtime{assuming("cpu:threads=1,emulated", {{"cpu", {1e4, 1e4 + 1}}, {"emulated0", {0, 100}}})};
    Queue queue{runtime, {.objective = least_energy}};
    for (int run = 0; run < 30; ++run) nap(queue).wait();
    EXPECT_EQ(devices_of(nap(queue)), (std::set{0, 1}));
}

TEST_F(Objectives, UnderABudgetUseFewerCores) {
    Runtime runtime{assuming("cpu:threads=2", {{"cpu", {0, 100}}})};
    Queue queue{runtime, {.objective = least_time.within(30)}};
    std::atomic<int> at_work = 0;
    std::atomic<bool> overlapped = false;
    const auto kernel = [&](Item<1>) {
        if (++at_work > 1) overlapped = true;
        std::this_thread::sleep_for(200us);
        --at_work;
    };
    for (int runs_alone = 0; runs_alone < 20; runs_alone = overlapped.exchange(false) ? 0 : runs_alone + 1)
        queue.dispatch(Grid{16}, kernel).wait();
    EXPECT_EQ(runtime.stats().front().devices.front().items % 16, 0);
}

TEST_F(Objectives, UnderABudgetPauseWithNobodyWaitingAndCanBeCancelled) {
    Runtime runtime{assuming("emulated", {{"emulated0", {0, 100}}})};
    Queue queue{runtime, {.objective = least_time.within(10)}};
    Signal left{20};
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < 20; ++run)
        queue.dispatch(
            Grid{16}, [](Item<1>) { std::this_thread::sleep_for(200us); }, decrements(left));
    left.wait(Condition::equal, 0);
    // The 64 ms of work would take 640 at a tenth of the time. No machine can make that shorter, only longer.
    EXPECT_GT(std::chrono::steady_clock::now() - start, 320ms);

    Queue starved{runtime, {.objective = least_time.within(1e-3)}};
    const Event endless = starved.dispatch(Grid{100'000}, [](Item<1>) { std::this_thread::sleep_for(10us); });
    EXPECT_TRUE(endless.cancel());
    EXPECT_THROW(endless.wait(), Cancelled);
}

TEST_F(Objectives, ThatCannotBeMeantAreRefused) {
    Runtime runtime{"cpu"};
    for (const double watts :
         {0.0, -1.0, std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
        EXPECT_THROW_SAYING(Runtime({.objective = least_time.within(watts)}), UsageError, "budget");
        EXPECT_THROW_SAYING(Queue(runtime, {.objective = least_energy.within(watts)}), UsageError, "budget");
    }
    EXPECT_THROW_SAYING(Runtime{assuming("cpu", {{"cpu", {50, 40}}})}, UsageError, "assumed power of cpu");
}

}  // namespace
}  // namespace tandem::test
