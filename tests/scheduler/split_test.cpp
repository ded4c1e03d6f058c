// The split in virtual time: devices are numbers, and nothing runs.

#include <support/errors.hpp>
#include <tandem/scheduler/split.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace tandem::detail {
namespace {

constexpr double overhead_seconds = 10e-6;

struct Outcome {
    double seconds = 0;
    std::vector<Index> slices_by_device;
    std::vector<Range> chunks;
};

/// Runs a dispatch on devices that would each take `true_seconds` for all of it, and are `believed` to.
Outcome simulate(const Split::Work& work, const Policy& policy, const std::vector<double>& true_seconds,
                 const std::vector<std::optional<double>>& believed) {
    std::vector<Candidate> candidates;
    for (std::size_t device = 0; device < true_seconds.size(); ++device) {
        candidates.push_back({.device = static_cast<DeviceId>(device),
                              .overhead_seconds = overhead_seconds,
                              .compute_seconds = believed[device]});
    }
    Split split;
    split.begin(work, candidates, policy);

    Outcome outcome{0, std::vector<Index>(true_seconds.size()), {}};
    std::vector<double> busy_until(true_seconds.size());
    std::multimap<double, std::pair<std::size_t, Index>> running;
    const auto seconds_of = [&](std::size_t slot, Index slices) {
        return true_seconds[split.device(slot)] * static_cast<double>(slices) / static_cast<double>(work.slices);
    };
    while (true) {
        for (std::size_t slot = 0; slot < split.slots(); ++slot) {
            for (Range chunk; !(chunk = split.next(slot)).empty();) {
                double& until = busy_until[slot];
                until = std::max(until, outcome.seconds + overhead_seconds) + seconds_of(slot, chunk.size());
                running.emplace(until, std::pair{slot, chunk.size()});
                outcome.slices_by_device[split.device(slot)] += chunk.size();
                outcome.chunks.push_back(chunk);
            }
        }
        if (running.empty()) return outcome;
        const auto ended = running.extract(running.begin());
        const auto [slot, slices] = ended.mapped();
        outcome.seconds = ended.key();
        split.finished(slot, slices, seconds_of(slot, slices));
    }
}

constexpr Split::Work million{.slices = 1'000'000, .granule = 1000, .least_chunk = 4000, .divisible = true};

TEST(Split, KnownDevicesFinishTogether) {
    const Outcome outcome = simulate(million, *adaptive(), {0.3, 0.1}, {0.3, 0.1});
    EXPECT_LT(outcome.seconds, 1.02 * 0.075);
}

TEST(Split, AFirstRunNeedsNoCalibration) {
    for (const double slow : {0.1, 0.3, 1.0}) {
        const double ideal = 1 / (1 / slow + 1 / 0.1);
        EXPECT_LT(simulate(million, *adaptive(), {slow, 0.1}, {{}, {}}).seconds, 1.1 * ideal) << slow;
        EXPECT_LT(simulate(million, *adaptive(), {0.1, slow}, {{}, {}}).seconds, 1.1 * ideal) << slow;
    }
}

TEST(Split, UnstartedWorkLeavesADeviceThatHasSlowedDown) {
    const double fixed = simulate(million, *fixed_ratio({1, 1}), {0.1, 0.15}, {0.1, 0.1}).seconds;
    EXPECT_LT(simulate(million, *adaptive(), {0.1, 0.15}, {0.1, 0.1}).seconds, 0.9 * fixed);
}

TEST(Split, ADeviceThatWouldNotPayGetsNothing) {
    EXPECT_THAT(simulate(million, *adaptive(), {5.0, 0.1}, {5.0, 0.1}).slices_by_device,
                ::testing::ElementsAre(0, 1'000'000));
    EXPECT_EQ(simulate(million, *adaptive(), {1e-6, 1e-6}, {1e-6, 1e-6}).chunks.size(), 1U);
}

TEST(Split, WorkThatCannotBeDividedGoesWhereItEndsFirst) {
    Split::Work whole = million;
    whole.divisible = false;
    EXPECT_THAT(simulate(whole, *adaptive(), {0.2, 0.1, 0.3}, {0.2, 0.1, 0.3}).slices_by_device,
                ::testing::ElementsAre(0, 1'000'000, 0));
}

TEST(Split, AlwaysHandsOutEachSliceOnceOnGranuleBoundaries) {
    std::mt19937 random{1};
    const auto seconds = [&] { return std::pow(10.0, -static_cast<double>(random() % 700) / 100); };
    for (int round = 0; round < 2000; ++round) {
        const Split::Work work{1 + static_cast<Index>(random() % 5000), 1 + static_cast<Index>(random() % 40),
                               1 + static_cast<Index>(random() % 100), random() % 8 != 0};
        std::vector<double> truth(1 + random() % 4);
        std::vector<std::optional<double>> believed(truth.size());
        std::ranges::generate(truth, seconds);
        std::ranges::generate(believed, [&] { return random() % 4 == 0 ? std::nullopt : std::optional{seconds()}; });
        std::vector<Range> chunks =
            simulate(work, round % 4 == 0 ? *fixed_ratio(truth) : *adaptive(), truth, believed).chunks;

        std::ranges::sort(chunks, {}, &Range::first);
        Index next = 0;
        for (const Range chunk : chunks) {
            ASSERT_TRUE(chunk.first == next && chunk.first % work.granule == 0) << "round " << round;
            next = chunk.last;
        }
        ASSERT_EQ(next, work.slices) << "round " << round;
    }
}

TEST(Split, AFixedRatioRefusesWeightsThatMeanNothing) {
    EXPECT_THROW_SAYING(fixed_ratio({1, -1}), UsageError, "not negative");
}

}  // namespace
}  // namespace tandem::detail
