#include <tandem/scheduler/cut_search.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <utility>

namespace tandem::detail {
namespace {

using ::testing::Each;

constexpr int stage_count = 25;
constexpr int no_cut = CutSearch::no_cut;

/// A cascade on a machine. Times are in seconds for one unit of work.
struct Machine {
    double gpu_alone;
    double cpu_alone;
    /// The part of its work that is left after each stage. A GPU's falls more slowly, since it idles on sparse stages.
    double gpu_decay = 0.85;
    double cpu_decay = 0.6;

    double gpu_seconds(int cut) const { return cut == no_cut ? shared() : gpu_alone * (1 - std::pow(gpu_decay, cut)); }
    double cpu_seconds(int cut) const { return cut == no_cut ? shared() : cpu_alone * std::pow(cpu_decay, cut); }
    double shared() const { return 1 / (1 / gpu_alone + 1 / cpu_alone); }

    /// With both sides at work at once.
    double seconds(int cut) const { return std::max(gpu_seconds(cut), cpu_seconds(cut)); }

    double least_seconds() const {
        double least = shared();
        for (int cut = 1; cut < stage_count; ++cut) least = std::min(least, seconds(cut));
        return least;
    }
};

/// Its best cut, 2, takes 0.72 of the time of no cut, and its last cut twice that time.
constexpr Machine apu{.gpu_alone = 1, .cpu_alone = 1};
/// No cut wins, and the first cut takes 75 times as long.
constexpr Machine big_gpu{.gpu_alone = 1, .cpu_alone = 100, .gpu_decay = 0.6, .cpu_decay = 0.75};
/// Every cut is hopeless.
constexpr Machine tiny_gpu{.gpu_alone = 50, .cpu_alone = 1};

/// Runs a search in virtual time, and keeps what happened.
class Bench {
public:
    explicit Bench(Machine initial) : machine(initial) {}

    /// One run at a time.
    void run(int count) {
        for (int index = 0; index < count; ++index) {
            const double work = next_work();
            const CutSearch::Run run = search.begin(work, now, budget.left_seconds(now));
            cuts.push_back(run.cut);
            now += work * machine.seconds(run.cut) * disturbance(run.cut);
            budget.charge(search.end(run, now));
        }
    }

    /// `depth` runs at a time, each on the GPU and then on the CPU, which both serve them in order.
    void stream(int count, std::size_t depth) {
        std::multimap<double, CutSearch::Run> in_flight;
        double gpu_free = now;
        double cpu_free = now;
        while (count > 0 || !in_flight.empty()) {
            for (; count > 0 && in_flight.size() < depth; --count) {
                const double work = next_work();
                const CutSearch::Run run = search.begin(work, now, budget.left_seconds(now));
                gpu_free = std::max(gpu_free, now) + work * machine.gpu_seconds(run.cut);
                cpu_free = std::max(cpu_free, gpu_free) + work * machine.cpu_seconds(run.cut);
                in_flight.emplace(cpu_free, run);
            }
            const auto ended = in_flight.extract(in_flight.begin());
            now = ended.key();
            budget.charge(search.end(ended.mapped(), now));
        }
    }

    /// How much slower the search's choice is than the best one.
    double regret() const { return machine.seconds(search.best()) / machine.least_seconds(); }

    Machine machine;
    std::function<double()> next_work = [] { return 1; };
    std::function<double(int cut)> disturbance = [](int) { return 1; };

    CutSearch search{stage_count};
    TrialBudget budget;
    double now = 0;
    std::vector<int> cuts;
};

TEST(CutSearch, ReturnsToASplitThatWasStillBeingLearntWhenItLost) {
    Bench bench{{.gpu_alone = 1, .cpu_alone = 3, .gpu_decay = 0.3}};
    bench.disturbance = [&](int cut) { return cut == no_cut && bench.cuts.size() <= 240 ? 2 : 1; };
    bench.run(240);
    EXPECT_NE(bench.search.best(), no_cut);
    bench.run(2000);
    EXPECT_EQ(bench.search.best(), no_cut);
}

TEST(CutSearch, TriesNothingThatItsBudgetCannotPay) {
    Bench bench{apu};
    bench.run(190);
    EXPECT_THAT(bench.cuts, Each(no_cut));
}

TEST(CutSearch, PassesNoTrialOnFromASmallRunToALargeOne) {
    Bench bench{apu};
    bench.next_work = [&] { return bench.cuts.size() % 2 == 0 ? 1 : 100; };
    bench.run(40);
    EXPECT_THAT(bench.cuts, ::testing::Contains(::testing::Ne(no_cut)));
    EXPECT_LT(bench.budget.spent_seconds(), 0.02 * bench.now);  // One large trial would lose 5%.
}

TEST(CutSearch, OneStageIsNeverCut) {
    Bench bench{apu};
    bench.search = CutSearch{1};
    bench.run(1000);
    EXPECT_THAT(bench.cuts, Each(no_cut));
}

TEST(CutSearch, FindsTheBestCutThoughLateCutsLose) {
    Bench bench{apu};
    bench.run(800);
    EXPECT_EQ(bench.search.best(), 2);
}

TEST(CutSearch, OnABigGpuStartsLateAndStopsBeforeTheCostlyCuts) {
    Bench bench{big_gpu};
    bench.run(5000);
    std::erase(bench.cuts, no_cut);
    ASSERT_FALSE(bench.cuts.empty());
    EXPECT_EQ(bench.cuts.front(), stage_count - 1);
    EXPECT_GE(std::ranges::min(bench.cuts), 12);
    EXPECT_EQ(bench.search.best(), no_cut);
}

TEST(CutSearch, TrialsLoseASmallPartOfTheTime) {
    for (const Machine& machine : {apu, big_gpu, tiny_gpu}) {
        Bench bench{machine};
        bench.run(20'000);
        EXPECT_LT(bench.now, 1.025 * 20'000 * machine.least_seconds()) << machine.gpu_alone << ' ' << machine.cpu_alone;
    }
}

TEST(CutSearch, AHopelessCutIsStillTriedNowAndThen) {
    Bench bench{tiny_gpu};
    bench.run(50'000);
    bench.cuts.clear();
    bench.run(20'000);
    EXPECT_THAT(bench.cuts, ::testing::Contains(::testing::Ne(no_cut)));
}

TEST(CutSearch, ASlowFirstRunAfterEachChangeDoesNotHideTheBestCut) {
    Bench bench{apu};
    bench.disturbance = [last = no_cut](int cut) mutable { return std::exchange(last, cut) == cut ? 1 : 1.5; };
    bench.run(2000);
    EXPECT_EQ(bench.search.best(), 2);
}

TEST(CutSearch, SpikesDoNotMakeAWorseCutWin) {
    Bench bench{big_gpu};
    bench.disturbance = [run = 0](int) mutable { return run++ % 7 == 0 ? 500 : 1; };
    for (int run = 0; run < 2000; ++run) {
        bench.run(1);
        ASSERT_EQ(bench.search.best(), no_cut) << run;
    }
}

TEST(CutSearch, FollowsAChangeThatSlowsItsChoiceWheneverItComes) {
    for (int runs_before = 800; runs_before < 1850; runs_before += 35) {
        Bench bench{apu};
        bench.run(runs_before);
        bench.machine.cpu_alone = 8;
        ASSERT_GT(bench.regret(), 2);
        bench.run(300);
        EXPECT_LT(bench.regret(), 1.05) << runs_before;
    }
}

TEST(CutSearch, NoticesAChangeThatOnlyTheOtherChoicesShow) {
    Bench bench{{.gpu_alone = 1, .cpu_alone = 1, .gpu_decay = 0.3}};
    bench.run(1000);
    ASSERT_EQ(bench.search.best(), no_cut);
    bench.machine = apu;
    bench.run(2000);
    EXPECT_EQ(bench.search.best(), 2);
}

TEST(CutSearch, AnOutsizeItemIsNoTrial) {
    Bench bench{tiny_gpu};
    bench.run(199);
    bench.next_work = [] { return 100; };
    bench.run(2);
    EXPECT_THAT(bench.cuts, Each(no_cut));
}

TEST(CutSearch, ACutThatFailsIsSoonLeftAlone) {
    CutSearch search{stage_count};
    int failures = 0;
    for (int second = 0; second < 250; ++second) {
        const CutSearch::Run run = search.begin(1, second, 10);
        failures += run.cut != no_cut;
        run.cut == no_cut ? static_cast<void>(search.end(run, second + 1)) : search.fail(run, second + 0.01);
    }
    EXPECT_EQ(failures, 1);
    EXPECT_EQ(search.best(), no_cut);
}

TEST(CutSearch, WithRunsInFlightItJudgesByThroughput) {
    for (const std::size_t depth : {2, 4, 16}) {
        Bench bench{apu};
        bench.stream(static_cast<int>(2000 * depth), depth);
        EXPECT_EQ(bench.search.best(), 2) << depth;
    }
}

TEST(CutSearch, WithRunsInFlightTrialsStillLoseLittle) {
    for (const Machine& machine : {big_gpu, tiny_gpu}) {
        Bench bench{machine};
        bench.stream(10'000, 8);
        EXPECT_LT(bench.now, 1.04 * 10'000 * machine.least_seconds()) << machine.gpu_alone;
    }
}

TEST(CutSearch, EndsNearTheBestOnRandomMachinesWithNoiseAndMixedSizes) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        std::mt19937 random{seed};
        const auto between = [&](double low, double high) { return std::uniform_real_distribution{low, high}(random); };
        Bench bench{{1, std::exp(between(-1, 4)), between(0.6, 0.95), between(0.4, 0.8)}};
        bench.next_work = [&] { return between(1, 10); };
        bench.disturbance = [&](int) { return between(1, 1.02); };
        bench.run(5000);
        EXPECT_LT(bench.regret(), 1.05) << seed;
    }
}

}  // namespace
}  // namespace tandem::detail
