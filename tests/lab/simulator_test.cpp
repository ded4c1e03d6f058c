#include "made_up.hpp"

#include <support/errors.hpp>

#include <random>

namespace tandem::lab {
namespace {

constexpr Index gigabyte = 1'000'000'000;

double seconds_on(DeviceSet devices, const Workload& workload, std::optional<Placement> placement = {}) {
    return last_of(6, Simulator{round_platform(), {.devices = devices, .placement = placement}}, workload).seconds;
}

TEST(Simulator, BoundsAKernelByArithmeticOrByMemory) {
    EXPECT_NEAR(seconds_on({0}, one_kernel(100e9, 8)), 1, 1e-6);
    EXPECT_NEAR(seconds_on({1}, one_kernel(300e9, 8)), 1, 1e-4);
    EXPECT_NEAR(seconds_on({0}, one_kernel(1e9, gigabyte)), 2.0 / 20, 1e-6);
    // The link carries the reads and the writes at the same time.
    EXPECT_NEAR(seconds_on({1}, one_kernel(1e9, gigabyte), Placement::zero_copy), 1.0 / 5, 1e-4);
}

TEST(Simulator, ChargesEachDispatchItsLaunchOnTheCpuToo) {
    Platform platform = round_platform();
    platform.cpu.launch_us = {5};
    // So brief a kernel has one of the four cores. Going on after the wait takes as long as a launch.
    EXPECT_NEAR(last_of(1, Simulator{platform, {.devices = {0}}}, one_kernel(100e3, 8)).seconds, 4e-6 + 2 * 5e-6, 1e-8);
}

TEST(Simulator, OverlapsCopiesInBothDirections) {
    const double seconds = seconds_on({1}, one_kernel(1e9, gigabyte));
    EXPECT_GT(seconds, 1.0 / 10);
    EXPECT_LT(seconds, 1.15 / 10);
}

TEST(Simulator, SharesTheHostsMemoryBetweenDevices) {
    Platform apu = round_platform();
    apu.gpus[0].integrated = true;
    apu.gpus[0].host_gb_per_second = {20};
    for (const double shared : {40, 24}) {
        apu.host_gb_per_second = {shared};
        EXPECT_NEAR(last_of(1, Simulator{apu, {.policy = fixed_ratio({1, 1})}}, one_kernel(1e9, gigabyte)).seconds,
                    2 / shared, 1e-4);
    }
}

TEST(Simulator, CountsIdleAndWorkingEnergyByClockAndVoltage) {
    Simulator simulator{round_platform(), {.devices = {0}}};
    EXPECT_NEAR(simulator.run(one_kernel(100e9, 8)).joules(), 50 + 20, 1e-3);
    simulator.throttle(0, 0.5);
    const SimulatedRun slow = simulator.run(one_kernel(100e9, 8));
    EXPECT_NEAR(slow.seconds, 2, 1e-6);
    EXPECT_NEAR(slow.devices[0].joules, 2 * (10 + 40 * 0.5 * 0.8 * 0.8), 1e-3);
}

TEST(Simulator, LowersClocksToKeepASharedLimit) {
    Platform limited = round_platform();
    limited.shared_limit_watts = {120};
    const SimulatedRun run = last_of(5, Simulator{limited}, one_kernel(400e9, 8));
    EXPECT_LE(run.joules() / run.seconds, 120);
    EXPECT_GT(run.seconds, 1.2);
}

TEST(Simulator, ShowsTheSchedulerEndingAllDevicesTogether) {
    Platform node = round_platform();
    node.gpus[0].count = 3;
    const SimulatedRun run = last_of(5, Simulator{node}, one_kernel(1000e9, 8));
    EXPECT_NEAR(run.seconds, 1, 0.01);
    EXPECT_NEAR(run.devices[0].share, 0.1, 0.01);
}

TEST(Simulator, ShowsThatADeviceWhichDropsToHalfItsClockCostsAtMostFivePercent) {
    for (const double operations : {4e9, 400e9}) {
        for (const DeviceId device : {0, 1}) {
            Simulator simulator{round_platform()};
            last_of(6, simulator, one_kernel(operations, 8));
            simulator.throttle(device, 0.5);
            const double ideal = operations / (device == 0 ? 350e9 : 250e9);
            for (int run = 0; run < 5; ++run)
                EXPECT_LT(simulator.run(one_kernel(operations, 8)).seconds, 1.05 * ideal) << run;
        }
    }
}

TEST(Simulator, PlaysRandomWorkloadsToTheirEndWithinTheLimitsOfThePlatform) {
    std::mt19937 random{11};
    for (int round = 0; round < 60; ++round) {
        Workload workload = one_kernel(1e6 * static_cast<double>(1 + random() % 1000), 1 << 22);
        const Workload::Step kernel = workload.steps[1];
        int kernels = 1;
        for (int count = 0; count < 20; ++count) {
            Workload::Step step = kernel;
            step.kind = static_cast<Workload::Step::Kind>(random() % 2 == 0 ? 0 : random() % 5);
            step.divisible = random() % 3 != 0;
            step.granule = 1 + random() % 400'000;
            step.seconds = step.delay_seconds = 1e-5 * static_cast<double>(random() % 3);
            step.after = {static_cast<int>(random() % workload.steps.size())};
            step.accesses[0].halo_bytes = random() % 2 * 64;
            if (random() % 2 == 0) std::swap(step.accesses[0].buffer, step.accesses[1].buffer);
            kernels += step.kind == Workload::Step::Kind::kernel ? 1 : 0;
            workload.steps.push_back(step);
        }
        const Objective objectives[] = {least_time, least_energy, least_time.within(90),
                                        least_energy_delay.within(60, {1})};
        const SimulatedRun run = last_of(
            2, Simulator{round_platform(), {.objective = objectives[round % 4], .may_set_clocks = round % 3 == 0}},
            workload);
        EXPECT_GE(run.seconds, kernels * *workload.kernels[0].seconds_per_work[0] / 400) << round;
        EXPECT_NEAR(run.devices[0].share + run.devices[1].share, 1, 1e-9);
        EXPECT_GE(run.joules(), 30 * run.seconds);
        EXPECT_LE(run.joules(), 170 * run.seconds * (1 + 1e-9));
    }
}

TEST(Simulator, RefusesWhatCannotBe) {
    Platform broken = round_platform();
    broken.cpu.gflops = {0};
    EXPECT_THROW_SAYING(Simulator{broken}, Error, "cpu.gflops");
    Simulator simulator{round_platform()};
    EXPECT_THROW_SAYING(simulator.throttle(2, 0.5), UsageError, "no device 2");
    Workload workload = one_kernel(1, 8);
    workload.steps[1].after = {2};
    EXPECT_THROW_SAYING(simulator.run(workload), Error, "steps[1] follows a step that is not before it");
}

}  // namespace
}  // namespace tandem::lab
