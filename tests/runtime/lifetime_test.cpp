#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <atomic>
#include <optional>
#include <thread>

namespace tandem {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Lifetime, BuffersAndEventsOutliveTheirRuntimeAndQueuesRefuseWork) {
    std::optional<Runtime> runtime{std::in_place, "emulated:link=0.01"};
    Queue queue{*runtime};
    Buffer<int> data{*runtime, 1000};
    const Event event = queue.dispatch(Grid{1000}, test::Iota{}, writes(data, each));
    runtime.reset();

    EXPECT_TRUE(event.ready());
    EXPECT_EQ(test::values_of(data), test::counting(1000));
    EXPECT_THROW_SAYING(queue.submit([] {}), Error, "runtime has ended");
    queue.wait();
}

TEST(Lifetime, ARuntimeWaitsForWorkThatMakesMoreWork) {
    std::optional<Runtime> runtime{std::in_place, "cpu"};
    Queue queue{*runtime};
    int generations = 0;
    std::function<void()> spawn = [&] {
        if (++generations < 500) queue.submit(spawn);
    };
    queue.submit(spawn);
    runtime.reset();
    EXPECT_EQ(generations, 500);
}

TEST(Lifetime, WorkThatAHostAccessStillHoldsFailsWithTheRuntime) {
    std::optional<Runtime> runtime{std::in_place, "cpu"};
    Buffer<int> data{*runtime, 1};
    HostAccess<int> held = data.write();
    const Event event = Queue{*runtime}.submit([] {}, reads(data));
    runtime.reset();
    held.release();
    EXPECT_THROW_SAYING(event.wait(), Error, "its runtime ended before it could start");
}

TEST(Lifetime, AQueueWaitsForItsWorkWhenItEnds) {
    Runtime runtime{"cpu"};
    std::atomic<int> ran{0};
    {
        Queue queue{runtime};
        for (int task = 0; task < 100; ++task) queue.submit([&] { ++ran; });
    }
    EXPECT_EQ(ran, 100);
}

TEST(Lifetime, AFailureThatNobodyWaitedForIsReportedOnce) {
    std::vector<std::string> reports;
    {
        Runtime runtime{
            {.devices = "cpu", .on_unobserved_failure = [&](const std::string& text) { reports.push_back(text); }}};
        Queue queue{runtime};
        Buffer<int> data{runtime, 1};
        queue.submit([] { throw std::runtime_error("unheard"); }, writes(data), named("quiet"));
        queue.submit([] {}, reads(data));
        EXPECT_THROW(queue.submit([] { throw std::runtime_error("heard"); }).wait(), std::runtime_error);
    }
    EXPECT_THAT(reports, ElementsAre("host task quiet failed: unheard"));
}

TEST(Lifetime, WithoutAHandlerSuchAFailureGoesToStandardError) {
    ::testing::internal::CaptureStderr();
    {
        Runtime runtime{"cpu"};
        Queue{runtime}.submit([] { throw std::runtime_error("unheard"); });
    }
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("a host task failed: unheard"));
}

TEST(Lifetime, ASplitKernelWithADestructorIsDestroyedOnce) {
    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    const auto token = std::make_shared<int>();
    const auto kernel = [token](Item<1>) { std::this_thread::sleep_for(std::chrono::microseconds{10}); };
    for (int round = 0; round < 30; ++round) queue.dispatch(Grid{20}, kernel).wait();
    EXPECT_EQ(token.use_count(), 2);
}

TEST(Lifetime, ATaskMayHoldTheLastOwnerOfItsQueue) {
    Runtime runtime{"cpu"};
    Signal gate{1};
    auto queue = std::make_shared<Queue>(runtime);
    queue->barrier_and({gate});
    const Event event = queue->submit([queue] {});
    queue.reset();
    gate.store(0);
    EXPECT_TRUE(event.wait_for(std::chrono::seconds{60}));
}

TEST(Lifetime, WorkOnWrappedMemoryFailsIfItsBufferCouldNotWaitForIt) {
    std::string warning;
    Runtime runtime{{.devices = "cpu", .on_warning = [&](const std::string& text) { warning = text; }}};
    Queue queue{runtime};
    Buffer<int> input{runtime, 1};
    HostAccess<int> held = input.write();
    int memory = 1;
    Event event;
    {
        auto wrapped = Buffer<int>::wrap(runtime, &memory, 1);
        event = queue.submit([](View<const int>, View<int> out) { out[0] = 2; }, reads(input), writes(wrapped));
    }
    held.release();
    EXPECT_THROW_SAYING(event.wait(), Error, "its wrapped buffer was destroyed first");
    EXPECT_EQ(memory, 1);
    EXPECT_THAT(warning, HasSubstr("not written back"));
}

TEST(Lifetime, RuntimesComeAndGoSideBySide) {
    Runtime lasting{"cpu"};
    Queue lasting_queue{lasting};
    std::atomic<Index> items{0};
    const auto count = [&](Item<1>) { ++items; };
    for (int round = 0; round < 200; ++round) {
        Runtime brief{"cpu"};
        lasting_queue.dispatch(Grid{500}, count);
        Queue{brief}.dispatch(Grid{500}, count);
    }
    lasting_queue.wait();
    EXPECT_EQ(items, 200'000);
}

}  // namespace
}  // namespace tandem
