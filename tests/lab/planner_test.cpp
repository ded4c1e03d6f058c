// The runtime's own governor, in virtual time.

#include "made_up.hpp"

#include <gtest/gtest.h>

namespace tandem::lab {
namespace {

struct Case {
    const char* platform;
    /// For each byte that is read or written.
    double operations_per_byte;
};

class Planner : public ::testing::TestWithParam<Case> {};

TEST_P(Planner, Reaches97PercentOfAnExhaustiveSearchWithinEightRuns) {
    const std::vector<Series> goals = planner_against_search(GetParam().platform, GetParam().operations_per_byte);
    ASSERT_EQ(goals.size(), 3);
    for (const Series& goal : goals) {
        for (std::size_t run = 7; run < goal.points.size(); ++run) {
            EXPECT_GE(goal.points[run].samples[0], 97) << goal.name << ", run " << run + 1;
            EXPECT_LE(goal.points[run].samples[0], 103) << "the search has missed a better setting";
        }
    }
}

std::string case_name(const ::testing::TestParamInfo<Case>& instance) {
    return instance.param.platform + ("_" + std::to_string(static_cast<int>(instance.param.operations_per_byte)));
}

INSTANTIATE_TEST_SUITE_P(On, Planner,
                         ::testing::Values(Case{"llano", 1000}, Case{"llano", 20}, Case{"llano", 1},
                                           Case{"kaveri", 1000}, Case{"kaveri", 20}, Case{"kaveri", 1},
                                           Case{"k20", 10'000}, Case{"k20", 100}, Case{"v100", 10'000}, Case{"v100", 1},
                                           Case{"p100", 3}, Case{"vega10", 300}, Case{"node8", 100'000},
                                           Case{"v100", 50}, Case{"p100", 50}, Case{"h200", 1}, Case{"h200", 50}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(WhereOneDeviceAloneOnlySeemsAsFast, Planner,
                         ::testing::Values(Case{"kaveri", 2.46}, Case{"llano", 2.64}), case_name);
INSTANTIATE_TEST_SUITE_P(WhereTheDevicesCrowdEachOther, Planner,
                         ::testing::Values(Case{"kaveri", 3}, Case{"kaveri", 7}), case_name);
INSTANTIATE_TEST_SUITE_P(WherePausesHideTheLimitOfTheLink, Planner, ::testing::Values(Case{"v100", 77}), case_name);
INSTANTIATE_TEST_SUITE_P(WhereFewerCoresBeatPacedOnes, Planner, ::testing::Values(Case{"v100", 100}), case_name);
INSTANTIATE_TEST_SUITE_P(WhereALastSmallChunkWouldCost, Planner, ::testing::Values(Case{"v100", 35'053}), case_name);
INSTANTIATE_TEST_SUITE_P(WhereARunEndsInDebt, Planner, ::testing::Values(Case{"k20", 35'053}), case_name);

TEST(Budgets, AreHeldByPacingAloneWhateverTheLengthOfADispatch) {
    for (const double run_seconds : {1e-3, 0.05, 5.0}) {
        for (const double watts : {45, 70, 95}) {
            Simulator simulator{round_platform(), {.devices = {1}, .objective = least_time.within(watts)}};
            const Workload workload = one_kernel(300e9 * run_seconds, 8);
            double seconds = 0;
            double joules = 0;
            while (seconds < 10) {
                const SimulatedRun run = simulator.run(workload);
                seconds += run.seconds;
                joules += run.devices[1].joules;
            }
            EXPECT_NEAR(joules / seconds, watts, 0.02 * watts) << run_seconds << " s";
        }
    }
}

TEST(Budgets, ThatDoNotBindCostLittle) {
    const Workload workload = one_kernel(400e9, 8);
    EXPECT_LT(last_of(8, Simulator{round_platform(), {.objective = least_time.within(1000)}}, workload).seconds, 1.02);
}

TEST(Budgets, AreHeldWithFewerCoresIfTheRestWouldOnlyWaitForMemory) {
    Platform platform = round_platform();
    platform.gpus.clear();
    // Two cores of four use up the memory's 20 GB/s. All four would have to pause for half of the time.
    const Workload workload = one_kernel(5e9, 1'000'000'000);
    const SimulatedRun run = last_of(20, Simulator{platform, {.objective = least_time.within(30)}}, workload);
    EXPECT_NEAR(run.seconds, 0.1, 0.003);
    EXPECT_LE(run.joules() / run.seconds, 30 * 1.02);
}

TEST(Budgets, BelowIdleStillLetWorkEnd) {
    const SimulatedRun run = Simulator{round_platform(), {.objective = least_time.within(1)}}.run(one_kernel(40e9, 8));
    EXPECT_LT(run.joules() / run.seconds, 30 * 1.2);
}

TEST(LeastEnergy, RacesToIdleOnlyIfIdlingIsDear) {
    Platform platform = round_platform();
    platform.gpus.clear();
    for (const auto& [idle_watts, seconds] : {std::pair{0.5, 2.0}, {200, 1}}) {
        platform.cpu.idle_watts = {idle_watts};
        platform.cpu.busy_watts = {idle_watts + 40};
        Simulator simulator{platform, {.objective = least_energy, .may_set_clocks = true}};
        EXPECT_NEAR(last_of(10, simulator, one_kernel(100e9, 8)).seconds, seconds, 0.01) << idle_watts;
    }
}

TEST(LeastEnergy, SharesWithAWastefulDeviceOnlyIfIdlingIsDear) {
    Platform platform = round_platform();
    platform.gpus[0].idle_watts = {0};
    platform.gpus[0].busy_watts = {100};
    for (const auto& [idle_watts, gpu_share] : {std::pair{0.0, 0.0}, {1e4, 0.75}}) {
        platform.cpu.idle_watts = {idle_watts};
        platform.cpu.busy_watts = {idle_watts + 1};
        const SimulatedRun run = last_of(30, Simulator{platform, {.objective = least_energy}}, one_kernel(400e9, 8));
        EXPECT_NEAR(run.devices[1].share, gpu_share, 0.01) << idle_watts;
    }
}

TEST(LeastEnergy, TriesAWastefulDeviceAgainOnlyOnceASecondIfDispatchesAreBrief) {
    Platform platform = round_platform();
    platform.cpu.busy_watts = {1000};
    Simulator simulator{platform, {.objective = least_energy}};
    const Workload workload = one_kernel(300e9 * 0.3e-3, 8);
    last_of(50, simulator, workload);
    int runs_with_cpu = 0;
    for (double seconds = 0; seconds < 3.5;) {
        const SimulatedRun run = simulator.run(workload);
        seconds += run.seconds;
        runs_with_cpu += run.devices[0].share > 0 ? 1 : 0;
    }
    EXPECT_GE(runs_with_cpu, 2);
    EXPECT_LE(runs_with_cpu, 8);
}

}  // namespace
}  // namespace tandem::lab
