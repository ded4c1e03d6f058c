// How well objectives are met is tested in virtual time, in the lab's tests.

#include "on_made_up_machine.hpp"

#include <atomic>
#include <numeric>
#include <random>
#include <regex>
#include <set>

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

/// So far above a watt that no time which a test can measure makes up for it.
constexpr double vast_watts = 1e15;

class Objectives : public OnMadeUpMachine {
protected:
    /// Without sensors, so that the assumed figures are all there is.
    RuntimeOptions assuming(const std::string& devices, std::map<std::string, PowerDraw> draws) const {
        return {.devices = devices, .power = {.assumed = std::move(draws), .sysfs = machine.folder() / "none"}};
    }

    /// The devices that take part in ten runs for the least energy, once the measuring is over.
    static std::set<DeviceId> frugal_devices(const RuntimeOptions& options) {
        Runtime runtime{options};
        Queue queue{runtime, {.objective = least_energy}};
        const auto nap = [](Item<1>) { std::this_thread::sleep_for(200us); };
        std::set<DeviceId> devices;
        for (int planned_runs = 0; planned_runs < 10;) {
            const std::vector<ChunkRecord> chunks = queue.dispatch(Grid{16}, nap).chunks();
            if (runtime.stats().front().reason != "it takes the least energy") continue;
            ++planned_runs;
            for (const ChunkRecord& chunk : chunks) devices.insert(chunk.device);
        }
        return devices;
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
    const std::string devices = "cpu:threads=1,emulated";
    EXPECT_EQ(frugal_devices(assuming(devices, {{"cpu", {0, 1}}, {"emulated0", {0, vast_watts}}})), std::set{0});
    EXPECT_EQ(frugal_devices(assuming(devices, {{"cpu", {0, vast_watts}}, {"emulated0", {0, 1}}})), std::set{1});
}

TEST_F(Objectives, CountIdlePower) {
    // By the stored costs the accelerator takes days to start, which wastes little unless the CPU draws power
    // meanwhile.
    const std::string devices = "cpu:threads=1,emulated";
    Runtime{devices}.save_cost_model(machine.folder() / "blank.json");
    const std::string costs =
        std::regex_replace(content_of(machine.folder() / "blank.json"), std::regex{R"(overhead_seconds":\[)"}, "$&1e6");
    for (const auto& [idle_watts, device] : {std::pair{0.0, 1}, {vast_watts, 0}}) {
        RuntimeOptions options =
            assuming(devices, {{"cpu", {idle_watts, idle_watts + vast_watts}}, {"emulated0", {0, 1}}});
        options.cost_model_file = machine.folder().write("costs.json", costs);
        EXPECT_EQ(frugal_devices(options), std::set{device}) << idle_watts;
    }
}

TEST_F(Objectives, UnderABudgetUseFewerCores) {
    // The accelerator gets no work. Without it, the statistics would not give the governor's reasons.
    Runtime runtime{assuming("cpu:threads=2,emulated", {{"cpu", {0, 100}}, {"emulated0", {0, 100}}})};
    Queue queue{runtime, {.objective = least_time.within(30)}};
    std::atomic<int> at_work = 0;
    std::atomic<bool> overlapped = false;
    const auto kernel = [&](Item<1>) {
        if (++at_work > 1) overlapped = true;
        std::this_thread::sleep_for(200us);
        --at_work;
    };
    // How many cores it settles on depends on the clock, but on the way there it always tries one.
    int trials = 0;
    for (std::string reason; reason != "it ends first within the budget"; overlapped = false) {
        queue.dispatch(Grid{16}, kernel, with_policy(fixed_ratio({1, 0}))).wait();
        reason = runtime.stats().front().reason;
        if (reason != "trying lower speeds") continue;
        ++trials;
        EXPECT_FALSE(overlapped);
    }
    EXPECT_GT(trials, 0);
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
