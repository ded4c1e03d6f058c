#include "fixture.hpp"
#include "kernels.hpp"

#include <support/devices.hpp>

#include <memory>
#include <stdexcept>
#include <thread>

namespace tandem::test {
namespace {

using ::testing::ElementsAre;

class PipelineOnDevices : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(On, PipelineOnDevices,
                         ::testing::Values("cpu:threads=1", "emulated", "cpu,emulated", "gpu", "cpu,gpu"),
                         [](const auto& instance) { return as_test_name(instance.param); });

TEST_P(PipelineOnDevices, StagesRunKernels) {
    SKIP_WITHOUT_DEVICES(GetParam());
    constexpr int items = 30;
    constexpr int length = 1000;
    Runtime runtime{GetParam()};
    auto pipeline = make_ramp_pipeline(runtime, length);
    const std::jthread pusher{[&] {
        for (int slope = 0; slope < items; ++slope) pipeline.push(slope);
    }};
    for (int slope = 0; slope < items; ++slope) {
        const Buffer<int> ramp = std::move(pipeline.pop()->value());
        const HostAccess<const int> values = ramp.read();
        std::vector<int> expected = first_numbers(length);
        for (int& value : expected) value = slope * value + 1;
        EXPECT_THAT(std::vector<int>(values.begin(), values.end()), expected);
    }
}

class PipelineDeviceStage : public OnThreads {
protected:
    Gate gate{runtime};
};
INSTANTIATE_TEST_SUITE_P(Threads, PipelineDeviceStage, ::testing::Values(1, 4), ::testing::PrintToStringParamName());

TEST_P(PipelineDeviceStage, AnItemWaitsForItsWorkButASerialStageGoesOn) {
    Signal uncalled{3};
    auto pipeline = make_pipeline<int>(runtime)
                        .serial([&](int item, Queue& queue) {
                            auto result = std::make_unique<int>();
                            queue.submit([item, place = result.get()] { *place = item; }, after(gate.opened()));
                            uncalled.subtract(1);
                            return result;
                        })
                        .parallel([](std::unique_ptr<int> result) { return *result; })
                        .build();
    for (const int item : {1, 2, 3}) pipeline.push(item);
    uncalled.wait(Condition::equal, 0);
    EXPECT_FALSE(pipeline.try_pop());
    gate.open();
    for (const int item : {1, 2, 3}) EXPECT_EQ(pipeline.pop()->value(), item);
}

TEST(PipelineDeviceFailure, FailsItsOwnItemAndNoOther) {
    std::vector<std::string> reports;
    {
        Runtime runtime{
            {.devices = "cpu", .on_unobserved_failure = [&](const auto& text) { reports.push_back(text); }}};
        auto pipeline = make_pipeline<int>(runtime, {.max_in_flight = 1})
                            .parallel([](int failures, Queue& queue) {
                                for (int task = 0; task < failures; ++task) {
                                    queue.submit([] { throw std::runtime_error("bad kernel"); });
                                }
                                return failures;
                            })
                            .build();
        pipeline.push(2);
        pipeline.push(0);
        EXPECT_THROW_SAYING(pipeline.pop()->value(), std::runtime_error, "bad kernel");
        EXPECT_TRUE(pipeline.pop()->has_value());
    }
    // The item took the first of its two failures.
    EXPECT_THAT(reports, ElementsAre(::testing::HasSubstr("bad kernel")));
}

TEST_P(PipelineDeviceStage, AnItemOutlivesTheWorkOfAStageThatThrew) {
    Signal uncalled{1};
    auto pipeline = make_pipeline<std::shared_ptr<int>>(runtime)
                        .parallel([&](const std::shared_ptr<int>&, Queue& queue) -> int {
                            queue.barrier_and({gate.opened()});
                            uncalled.store(0);
                            throw std::runtime_error("too late");
                        })
                        .build();
    const auto token = std::make_shared<int>();
    pipeline.push(token);
    uncalled.wait(Condition::equal, 0);
    EXPECT_FALSE(pipeline.try_pop());
    EXPECT_EQ(token.use_count(), 2);
    gate.open();
    EXPECT_THROW_SAYING(pipeline.pop()->value(), std::runtime_error, "too late");
    EXPECT_EQ(token.use_count(), 1);
}

}  // namespace
}  // namespace tandem::test
