#include "virtual_machine.hpp"

#include <support/errors.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace tandem::test {
namespace {

using ::testing::ElementsAre;

/// When the devices would end together.
double ideal(const std::vector<double>& seconds) {
    double rate = 0;
    for (const double alone : seconds) rate += 1 / alone;
    return 1 / rate;
}

double best_single(const std::vector<double>& seconds) {
    return std::min(seconds[0], *std::min_element(seconds.begin() + 1, seconds.end()) +
                                    VirtualMachine::accelerator_overhead_seconds);
}

double best_fixed(VirtualMachine machine) {
    double best = best_single(machine.seconds);
    for (int percent = 1; percent < 100; ++percent)
        best = std::min(best, machine.run(*fixed_ratio({100.0 - percent, 1.0 * percent})).seconds);
    return best;
}

TEST(Adaptive, NeedsNoCalibrationForItsFirstRun) {
    for (const auto& seconds : {std::vector{0.1, 0.1}, {0.3, 0.1}, {0.1, 0.3}, {10.0, 0.1}, {0.1, 0.2, 0.05}}) {
        EXPECT_LT(VirtualMachine{seconds}.run().seconds, 1.1 * ideal(seconds)) << seconds[0];
    }
}

TEST(Adaptive, AfterFiveRunsIsNearTheBestFixedSplitAndNeverLosesToOneDevice) {
    std::mt19937 random{1};
    for (int round = 0; round < 300; ++round) {
        const double cpu = std::pow(10, -std::uniform_real_distribution{1.0, 6.0}(random));
        VirtualMachine machine{{cpu, cpu * std::pow(10, std::uniform_real_distribution{-2.5, 2.0}(random))}};
        const double best = best_fixed(machine);
        machine.seconds_after(5);
        double mean = 0;
        for (int run = 0; run < 10; ++run) mean += machine.run().seconds / 10;
        ASSERT_LE(mean, std::max(best / 0.95, best + 5e-6)) << machine.seconds[0] << " and " << machine.seconds[1];
    }
}

TEST(Adaptive, CopesWithItemsOfVeryUnevenCost) {
    const auto cheap_first = [](double point) { return std::pow(point, 6); };
    const auto dear_first = [](double point) { return 1 - std::pow(1 - point, 6); };
    for (const std::function<double(double)>& cost_below : {std::function{cheap_first}, std::function{dear_first}}) {
        for (const auto& seconds : {std::vector{0.02, 0.02}, {0.1, 0.01}, {0.01, 0.05}, {1.0, 0.005}}) {
            VirtualMachine machine{seconds};
            machine.cost_below = cost_below;
            machine.seconds_after(5);
            EXPECT_LT(machine.run().seconds, best_fixed(machine) / 0.95) << seconds[0] << " " << cost_below(0.5);
        }
    }
}

TEST(Adaptive, ReturnsToTheCpuOnceItsThreadsAreAwakeButNotIfTheyNeverAre) {
    for (const bool wakes : {true, false}) {
        VirtualMachine machine{{200e-6, 30e-6}};
        machine.divisible = false;
        machine.seconds_after(10);
        machine.seconds[0] = wakes ? 20e-6 : 200e-6;
        EXPECT_LE(machine.seconds_after(1000), wakes ? 21e-6 : 41e-6);
    }
}

TEST(Adaptive, IsNotThrownByASpikeOrASlowFirstLaunch) {
    VirtualMachine machine{{0.01, 0.08}};
    machine.run();
    machine.seconds[1] = 0.01;
    EXPECT_LT(machine.seconds_after(4), 1.05 * 0.005);
    machine.seconds[1] = 5;
    machine.run();
    machine.seconds[1] = 0.01;
    EXPECT_LT(machine.run().seconds, 1.05 * 0.005);
}

TEST(Adaptive, KeepsASplitThroughAHiccupButNotOnceItStaysSlow) {
    for (const auto& [good_runs, slow_runs] : {std::pair{1, 1}, {300, 4}}) {
        VirtualMachine machine{{0.002, 0.002}};
        machine.seconds_after(good_runs);
        machine.split_delay_seconds = 0.003;
        machine.seconds_after(slow_runs);
        machine.split_delay_seconds = 0;
        for (int run = 0; run < 100; ++run) ASSERT_LT(machine.run().seconds, 0.0012) << good_runs << ", " << run;

        machine.split_delay_seconds = 0.003;
        machine.seconds_after(200);
        double total = 0;
        for (int run = 0; run < 1000; ++run) total += machine.run().seconds;
        EXPECT_LT(total, 1.03 * 1000 * 0.002);
    }
}

TEST(Adaptive, ReturnsToASplitHoweverManyKernelsWouldShareItsCopies) {
    VirtualMachine machine{{0.002, 0.003}};
    machine.split_delay_seconds = 0.003;
    machine.seconds_after(20);
    machine.split_delay_seconds = 0;
    machine.adjust = [](Candidate& candidate) {
        if (candidate.device == cpu_device) return;
        candidate.reuse = 10'000;
        candidate.stream_seconds = 0.001 / candidate.reuse;
    };
    EXPECT_LT(machine.seconds_after(500), 0.0013);
}

TEST(Adaptive, SoonReturnsToADeviceThatWasSlowForAMoment) {
    VirtualMachine machine{{0.0004, 0.0006}};
    machine.seconds_after(2000);
    machine.seconds[0] = 0.03;
    machine.seconds_after(4);
    ASSERT_EQ(machine.run().slices_by_device[0], 0);
    machine.seconds[0] = 0.0004;
    EXPECT_LT(machine.seconds_after(150), 0.0003);
}

TEST(Adaptive, SoonSplitsAgainIfOnlyItsFirstSplitsWereSlow) {
    VirtualMachine machine{{0.0004, 0.0006}};
    machine.split_delay_seconds = 0.005;
    machine.seconds_after(6);
    ASSERT_EQ(machine.run().chunks.size(), 1);
    machine.split_delay_seconds = 0;
    EXPECT_LT(machine.seconds_after(200), 0.0003);
}

TEST(Adaptive, TriesADeviceInASplitWhereItAloneWouldCostTooMuch) {
    VirtualMachine machine{{0.002, 0.0006}};
    machine.run(*one_device(cpu_device));
    // So much time passes that all may be hoped of the CPU.
    for (int run = 0; run < 5000; ++run) machine.run(*one_device(1));
    machine.adjust = [](Candidate& candidate) {
        if (candidate.device == cpu_device) candidate.alone_seconds = candidate.shared_seconds = 0.1;
    };
    EXPECT_THAT(machine.run().slices_by_device, ::testing::Each(::testing::Gt(0)));
}

TEST(Adaptive, TriesNoSplitThatOnlyALuckyRunOfItsDeviceCouldWin) {
    VirtualMachine machine{{0.16, 0.006}};
    // The grid does not fill the accelerator, which takes as long for any share.
    machine.adjust = [](Candidate& candidate) { candidate.saturating_share = candidate.device == cpu_device ? 0 : 1; };
    machine.run(*one_device(cpu_device));
    std::mt19937 random{1};
    for (int run = 0; run < 100; ++run) {
        machine.seconds[1] = machine.least_accelerator_seconds = std::uniform_real_distribution{0.006, 0.007}(random);
        const std::vector<Index> slices = machine.run(run < 2 ? *one_device(1) : *adaptive()).slices_by_device;
        ASSERT_TRUE(slices[0] == 0 || slices[1] == 0) << run;
    }
}

TEST(Adaptive, SplitsBehindItsOwnPredecessorsButNotBehindOtherWork) {
    const Candidate cpu{.wait_seconds = 0.5, .shared_seconds = 0.002, .alone_seconds = 0.002, .measurements = 3};
    Candidate candidates[] = {cpu, cpu};
    candidates[1].device = 1;
    std::array<double, 2> weights{};
    adaptive()->share({.candidates = candidates, .split_factor = 1.1, .common_wait_seconds = 0.5}, weights);
    EXPECT_NEAR(weights[1], 0.5, 0.01);
    adaptive()->share({.candidates = candidates}, weights);
    EXPECT_THAT(weights, ElementsAre(1, 0));
}

TEST(Adaptive, DoesNotJudgeADeviceByAChunkThatWasMostlyLatency) {
    VirtualMachine machine{{0.0003, 0.00005}};
    machine.least_accelerator_seconds = 8e-6;
    machine.run(*fixed_ratio({0.999, 0.001}));
    EXPECT_LT(machine.seconds_after(5), 0.0001);
}

TEST(Reuse, DoesNotTakeCopiesForFreeWhileKernelsMoveTheDataToAndFro) {
    detail::Reuse reuse;
    const auto write_on = [&](DeviceSet devices, int kernels) {
        for (; kernels > 0; --kernels) {
            reuse.kernel_used(true, 0);
            reuse.written_on(devices);
        }
    };
    write_on({0}, 100);
    write_on({0, 1}, 1);
    EXPECT_GT(reuse.uses_ahead(1), 100);
    write_on({0}, 2);
    EXPECT_EQ(reuse.uses_ahead(1000), 1);
    write_on({0}, 1000);
    EXPECT_GT(reuse.uses_ahead(1), 100);
}

TEST(Adaptive, FollowsADeviceThatLosesHalfItsSpeed) {
    for (const std::size_t device : {0, 1}) {
        VirtualMachine machine{{0.006, 0.011}};
        machine.seconds_after(10);
        machine.seconds[device] *= 2;
        EXPECT_LT(machine.seconds_after(4), 1.05 * ideal(machine.seconds));
    }
}

TEST(Adaptive, RescuesADispatchFromACpuThatHasBecomeSlow) {
    VirtualMachine machine{{0.001, 0.1}};
    machine.seconds_after(8);
    ASSERT_THAT(machine.run().slices_by_device, ElementsAre(1'000'000, 0));
    machine.seconds[0] = 10;
    EXPECT_LT(machine.run().seconds, 0.15);
}

TEST(Adaptive, TriesAnUnusedDeviceAgainAtBoundedCost) {
    for (const bool divisible : {true, false}) {
        VirtualMachine machine{{0.001, 0.04}};
        machine.divisible = divisible;
        machine.seconds_after(5);
        double total = 0;
        for (int run = 0; run < 10'000; ++run) total += machine.run().seconds;
        EXPECT_LT(total, 1.03 * 10'000 * 0.001);

        machine.seconds[1] = 0.0001;
        EXPECT_LT(machine.seconds_after(10'000), 0.0002) << divisible;
    }
}

TEST(Adaptive, SpacesTrialsOfASplitBehindAQueueByWhatTheyLose) {
    VirtualMachine machine{{0.004, 0.0002}};
    machine.least_cpu_seconds = 0.002;
    machine.run(*one_device(0));
    machine.adjust = [](Candidate& candidate) { candidate.wait_seconds = candidate.device == 1 ? 10e-6 : 0; };
    machine.seconds_after(5);
    double total = 0;
    for (int run = 0; run < 10'000; ++run) total += machine.run().seconds;
    EXPECT_LT(total, 1.03 * 10'000 * best_single(machine.seconds));

    machine.least_cpu_seconds = 0;
    machine.seconds[0] = 0.0002;
    EXPECT_LT(machine.seconds_after(10'000),
              1.05 * ideal(machine.seconds) + VirtualMachine::accelerator_overhead_seconds);
}

TEST(Adaptive, TriesNoMoreOftenBehindALongQueue) {
    VirtualMachine machine{{0.04, 0.0001}};
    machine.seconds_after(5);
    machine.adjust = [](Candidate& candidate) { candidate.wait_seconds = 0.005; };
    double total = 0;
    for (int run = 0; run < 10'000; ++run) total += machine.run().seconds;
    EXPECT_LT(total, 1.03 * 10'000 * (0.0001 + VirtualMachine::accelerator_overhead_seconds));
}

TEST(Adaptive, DoesNotAddUpTheTimesOfKernelsThatOverlap) {
    VirtualMachine machine{{0.003, 0.0003}};
    machine.seconds_after(20);
    // Each of four at once takes as long as one alone.
    EXPECT_LT(machine.wait_seconds_in_stream(4, 1000), 0.0003);
}

TEST(Adaptive, SendsWholeTasksWhereTheyEndFirstCountingQueuesAndData) {
    VirtualMachine machine{{0.002, 0.001, 0.003}};
    machine.divisible = false;
    machine.seconds_after(6);
    EXPECT_THAT(machine.run().slices_by_device, ElementsAre(0, 1'000'000, 0));
    machine.adjust = [](Candidate& candidate) { candidate.wait_seconds = candidate.device == 1 ? 0.01 : 0; };
    EXPECT_THAT(machine.run().slices_by_device, ElementsAre(1'000'000, 0, 0));
    machine.adjust = [](Candidate& candidate) { candidate.overhead_seconds += candidate.device != 2 ? 0.01 : 0; };
    EXPECT_THAT(machine.run().slices_by_device, ElementsAre(0, 0, 1'000'000));
}

TEST(Adaptive, KeepsAPlacementThatIsNearlyRightAndLeavesOneThatIsNot) {
    VirtualMachine machine{{0.01, 0.01}};
    machine.seconds_after(5);
    const auto cpu_slices_after = [&](double cpu_share) {
        machine.adjust = [=](Candidate& candidate) {
            candidate.previous_share = candidate.device == 0 ? cpu_share : 1 - cpu_share;
        };
        return machine.run().slices_by_device[0];
    };
    EXPECT_EQ(cpu_slices_after(0.49), 490'000);
    EXPECT_NEAR(cpu_slices_after(0.3), 500'000, 5000);
}

TEST(Split, CutsAShareIntoChunksThatOverlapCopiesOrFitTheDevice) {
    VirtualMachine machine{{1, 0.01}};
    machine.run(*one_device(1));
    EXPECT_EQ(machine.run(*one_device(1)).chunks.size(), 1U);
    machine.adjust = [](Candidate& candidate) { candidate.stream_seconds = 0.01; };
    EXPECT_EQ(machine.run(*one_device(1)).chunks.size(), 16U);
    machine.adjust = [](Candidate& candidate) { candidate.largest_chunk_share = 0.01; };
    EXPECT_EQ(machine.run(*one_device(1)).chunks.size(), 100U);
}

TEST(Split, AlwaysHandsOutEachSliceOnceOnGranuleBoundaries) {
    std::mt19937 random{1};
    const auto some_seconds = [&] { return std::pow(10, -std::uniform_real_distribution{1.0, 7.0}(random)); };
    for (int round = 0; round < 500; ++round) {
        VirtualMachine machine{std::vector<double>(1 + random() % 4)};
        machine.work = {1 + static_cast<Index>(random() % 5000), 1 + static_cast<Index>(random() % 40)};
        machine.divisible = random() % 8 != 0;
        machine.adjust = [&](Candidate& candidate) {
            for (double* seconds : {&candidate.stream_seconds, &candidate.fetch_seconds, &candidate.wait_seconds}) {
                if (random() % 4 == 0) *seconds = some_seconds();
            }
            for (double* share : {&candidate.resident_share, &candidate.previous_share, &candidate.saturating_share,
                                  &candidate.largest_chunk_share}) {
                if (random() % 6 == 0) *share = std::uniform_real_distribution{0.01, 1.0}(random);
            }
        };
        for (int run = 0; run < 8; ++run) {
            std::ranges::generate(machine.seconds, some_seconds);
            std::vector<Range> chunks = machine.run(run == 7 ? *fixed_ratio(machine.seconds) : *adaptive()).chunks;
            std::erase_if(chunks, [](Range chunk) { return chunk.empty(); });
            std::ranges::sort(chunks, {}, &Range::first);
            Index next = 0;
            for (const Range chunk : chunks) {
                ASSERT_TRUE(chunk.first == next && chunk.first % machine.work.granule == 0) << "round " << round;
                next = chunk.last;
            }
            ASSERT_EQ(next, machine.work.slices) << "round " << round;
        }
    }
}

TEST(FixedRatio, RefusesWeightsThatMeanNothing) {
    EXPECT_THROW_SAYING(fixed_ratio({1, -1}), UsageError, "not negative");
}

}  // namespace
}  // namespace tandem::test
