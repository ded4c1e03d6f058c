#include <tandem/scheduler/cost_model.hpp>

#include <gtest/gtest.h>

namespace tandem::detail {
namespace {

TEST(CostCurve, InterpolatesBetweenTheSizesThatItHasSeen) {
    CostCurve curve;
    EXPECT_FALSE(curve.seconds_for(1000));
    curve.observe(1000, 6e-6);
    curve.observe(101'000, 106e-6);
    EXPECT_NEAR(curve.seconds_for(51'000).value(), 56e-6, 1e-9);
}

TEST(CostCurve, DoesNotExtrapolateFarFromAChunkThatWasMostlyLatency) {
    CostCurve curve;
    curve.observe(1000, 5e-6);
    EXPECT_TRUE(curve.seconds_for(4000));
    EXPECT_FALSE(curve.seconds_for(1e6));
    curve.observe(1e6, 1e-3);
    EXPECT_NEAR(curve.seconds_for(1e9).value(), 1, 1e-6);
}

TEST(CostCurve, IgnoresASpikeAndFollowsAChange) {
    CostCurve curve;
    for (const double seconds : {1.0, 1.0, 500.0}) curve.observe(10, seconds);
    EXPECT_NEAR(curve.seconds_for(10).value(), 1, 1e-9);
    for (const double seconds : {2.0, 2.0, 2.0}) curve.observe(10, seconds);
    EXPECT_NEAR(curve.seconds_for(10).value(), 2, 1e-9);
}

TEST(CostCurve, TimesEveryLongChunkButFewShortOnes) {
    const auto timed_of_1000 = [](double seconds) {
        CostCurve curve;
        int timed = 0;
        for (int chunk = 0; chunk < 1000; ++chunk) {
            if (!curve.should_time(10)) continue;
            curve.observe(10, seconds);
            ++timed;
        }
        return timed;
    };
    EXPECT_EQ(timed_of_1000(1e-3), 1000);
    EXPECT_GT(timed_of_1000(3e-6), 10);
    EXPECT_LT(timed_of_1000(3e-6), 30);
}

}  // namespace
}  // namespace tandem::detail
