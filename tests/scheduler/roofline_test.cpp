#include <tandem/scheduler/roofline.hpp>

#include <gtest/gtest.h>

namespace tandem::detail {
namespace {

constexpr DeviceId gpu = 1;

Roofline::Sample sample(DeviceId device, double rate) {
    return {.device = device, .setting = {}, .rate = rate, .duty = 1, .shares_memory = false};
}

TEST(Roofline, FollowsADeviceThatHasChangedAndKeepsWhatItKnowsOfTheOthers) {
    Roofline roofline;
    for (int run = 0; run < 2; ++run) roofline.observe({sample(cpu_device, 10), sample(gpu, 100)});
    roofline.observe({sample(gpu, 100)});

    roofline.observe({sample(gpu, 50)});
    EXPECT_EQ(roofline.rate(gpu, {}), 100) << "once is a spike";
    roofline.observe({sample(gpu, 50)});
    EXPECT_EQ(roofline.rate(gpu, {}), 50);
    ASSERT_EQ(roofline.measurements(cpu_device), 2);
    EXPECT_EQ(roofline.rate(cpu_device, {}), 10);
}

}  // namespace
}  // namespace tandem::detail
