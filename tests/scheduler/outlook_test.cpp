#include <tandem/scheduler/forecast.hpp>

#include <gtest/gtest.h>

namespace tandem::detail {
namespace {

/// The time after which a GPU would be started for these rounds of work, which it would do in no time.
std::optional<double> start_time_for(const std::vector<double>& rounds) {
    Outlook outlook;
    double now = 0;
    for (const double seconds : rounds) {
        outlook.note_round();
        if (pays_for_gpu(outlook.ahead())) return now;
        outlook.note_end({seconds, seconds});
        now += seconds;
    }
    return std::nullopt;
}

TEST(Outlook, CallsForAGpuOnlyIfThatSavesMoreThanItsStartAndEnd) {
    EXPECT_FALSE(pays_for_gpu({0.3, 0.3}));
    EXPECT_TRUE(pays_for_gpu({0.4, 0.4}));
    EXPECT_FALSE(pays_for_gpu({100, 0}));
    EXPECT_TRUE(pays_for_gpu({0.05, 0.05}, true));
    EXPECT_FALSE(pays_for_gpu({0.005, 0.005}, true));
}

TEST(Outlook, ExpectsAProgramThatKeepsComingBackToGoOn) {
    EXPECT_LT(start_time_for(std::vector(1000, 0.001)).value_or(1), 0.05);
    EXPECT_LT(start_time_for(std::vector(10, 0.2)).value_or(1), 0.7);
}

TEST(Outlook, DoesNotTakeSettingUpOrAFewRoundsForAHabit) {
    EXPECT_EQ(start_time_for({0.3, 0.001, 0.001, 0.001, 0.001}), std::nullopt);
    EXPECT_EQ(start_time_for(std::vector(4, 0.03)), std::nullopt);
}

TEST(Progress, ForetellsFromTheLatestItemsAndNotTheCheapFirstOnes) {
    Progress progress;
    EXPECT_EQ(progress.note(0.001, 0.2), 0);
    double foretold = 0;
    for (int millisecond = 2; millisecond < 20; ++millisecond)
        foretold = progress.note(millisecond * 1e-3, 0.2 + (millisecond - 1) * 1e-4);
    EXPECT_NEAR(foretold, 10, 0.01);
}

TEST(Progress, DoesNotTakeTheFirstClaimOfAWaveForThePace) {
    constexpr double piece = 1.0 / 128, wave = 16 * piece, wave_seconds = 0.02;
    Progress progress;
    for (int millisecond = 1; millisecond < 20; ++millisecond) progress.note(millisecond * 1e-3, wave, wave);
    progress.note(wave_seconds, wave + piece, wave);
    const double foretold = progress.note(wave_seconds + 2e-3, wave + 2 * piece, wave);
    EXPECT_GT(foretold, 0);
    EXPECT_LE(foretold, wave_seconds / wave);
}

TEST(Progress, DoesNotTakeABriefJobThatWasHeldUpForALongOne) {
    Progress progress;
    progress.note(20e-6, 0.4);
    EXPECT_LT(progress.note(0.02, 0.401), 0.02);
    EXPECT_LT(progress.note(0.02001, 0.402), 0.02);
}

/// Whether a GPU is called for in the course of 5,000 queued runs that it would do in no time.
bool starts_for_queue(const std::function<double(int)>& seconds_of_run, int at_once = 1) {
    constexpr int runs = 5000;
    Plan plan;
    plan.subject.work = 1;
    plan.foresight = {.gpu = {.speed = 1e9}, .cpu_speed = 1, .cold_seconds = tuning::chunk_seconds};
    Forecast forecast;
    for (int run = 0; run < runs; ++run) forecast.note_submitted(&plan, 1);
    double now = 0;
    for (int run = 0; run < runs; ++run) {
        forecast.note_end(&plan, plan, seconds_of_run(run), now += seconds_of_run(run) / at_once);
        if (pays_for_gpu(forecast.note_finished(&plan, 1))) return true;
    }
    return false;
}

TEST(Forecast, JudgesAQueueByItsPaceAndNotByAFewSlowRuns) {
    EXPECT_FALSE(starts_for_queue([](int run) { return run < 3 ? 2e-3 : 40e-6; }));
    EXPECT_FALSE(starts_for_queue([](int run) { return run % 1000 < 3 ? 1e-3 : 40e-6; }));
    EXPECT_FALSE(starts_for_queue([](int run) { return run == 10 ? 15e-3 : 40e-6; }));
    EXPECT_FALSE(starts_for_queue([](int run) { return run / 8 == 200 ? 8e-3 : 40e-6; }, 8));
    EXPECT_TRUE(starts_for_queue([](int) { return 100e-6; }));
    EXPECT_TRUE(starts_for_queue([](int run) { return run < 4000 ? 1e-6 : 1e-3; }));
}

}  // namespace
}  // namespace tandem::detail
