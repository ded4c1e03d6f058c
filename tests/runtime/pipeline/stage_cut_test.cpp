// Which cut wins depends on the clock, so that is tested in virtual time, beside the search.

#include "fixture.hpp"

#include <limits>

namespace tandem::test {
namespace {

using ::testing::Each;

using Cuts = std::vector<std::optional<int>>;

Cuts run_some(StageCut& stage_cut, int count) {
    Cuts cuts;
    for (int index = 0; index < count; ++index) {
        CutRun run = stage_cut.begin();
        run.finish();
        cuts.push_back(run.cut());
    }
    return cuts;
}

/// Runs until the time that has passed pays for a trial.
int first_cut(StageCut& stage_cut) {
    while (true) {
        if (const std::optional<int> cut = run_some(stage_cut, 1).front()) return *cut;
    }
}

TEST(StageCut, TriesTheLastCutFirst) {
    Runtime runtime{"cpu,emulated"};
    StageCut stage_cut{runtime, 10};
    EXPECT_THAT(run_some(stage_cut, 2), Each(std::nullopt));
    EXPECT_EQ(first_cut(stage_cut), 9);
    EXPECT_EQ(stage_cut.best(), std::nullopt);
}

TEST(StageCut, NeedsBothTheCpuAndAnAccelerator) {
    for (const char* devices : {"cpu", "emulated"}) {
        Runtime runtime{devices};
        StageCut stage_cut{runtime, 10};
        EXPECT_THAT(run_some(stage_cut, 5000), Each(std::nullopt)) << devices;
    }
}

TEST(StageCut, LeavesOtherObjectivesThanTimeToThePlanner) {
    Runtime runtime{{.devices = "cpu,emulated", .objective = least_energy}};
    StageCut stage_cut{runtime, 10};
    EXPECT_THAT(run_some(stage_cut, 5000), Each(std::nullopt));
}

TEST(StageCut, StopsCuttingOnceTheAcceleratorIsLost) {
    Runtime runtime{"cpu,emulated:fault=1"};
    StageCut stage_cut{runtime, 10};
    first_cut(stage_cut);
    EXPECT_THROW(Queue{runtime}
                     .dispatch(
                         Grid{1}, [](Item<1>) {}, on(DeviceSet::accelerators()))
                     .wait(),
                 Error);
    EXPECT_THAT(run_some(stage_cut, 5000), Each(std::nullopt));
}

TEST(StageCut, LearnsNothingFromRunsThatDidNotFinish) {
    Runtime runtime{"cpu,emulated"};
    StageCut stage_cut{runtime, 10};
    for (int index = 0; index < 5000; ++index) EXPECT_EQ(stage_cut.begin().cut(), std::nullopt);
}

TEST(StageCut, MisuseIsRefused) {
    Runtime runtime{"cpu"};
    EXPECT_THROW_SAYING(StageCut(runtime, 0), UsageError, "at least one stage");
    StageCut stage_cut{runtime, 2};
    for (const double work : {0.0, -1.0, std::numeric_limits<double>::quiet_NaN()}) {
        EXPECT_THROW_SAYING((void)stage_cut.begin(work), UsageError, "above 0");
    }
}

TEST(StageCut, ACascadeStageTimesItsItemsAndIsToldTheCut) {
    Runtime runtime{"cpu,emulated"};
    StageCut stage_cut{runtime, 10};
    Cuts cuts;
    auto pipeline =
        make_pipeline<int>(runtime, {.max_in_flight = 4})
            .cascade(
                stage_cut, [](int size) { return size; }, [](int, Queue&, std::optional<int> cut) { return Cuts{cut}; })
            .into([&](Outcome<Cuts> outcome) { cuts.push_back(outcome.value().front()); });
    // Alone, since among others the first item need not be the first to begin.
    pipeline.push(1);
    pipeline.wait();
    while (std::ranges::count(cuts, 9) == 0) {
        for (int item = 0; item < 100; ++item) pipeline.push(1 + item % 2);
        pipeline.wait();
    }
    EXPECT_EQ(cuts.front(), std::nullopt);
}

}  // namespace
}  // namespace tandem::test
