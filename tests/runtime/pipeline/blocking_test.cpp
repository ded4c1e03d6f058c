#include "fixture.hpp"

#include <memory>
#include <thread>

namespace tandem::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr PipelineOptions room_for_two{.max_in_flight = 1, .max_waiting = 1};

class PipelineBlocking : public OnThreads {
protected:
    Queue queue{runtime};
    Gate gate{runtime};
    std::vector<int> output;
};
INSTANTIATE_TEST_SUITE_P(Threads, PipelineBlocking, ::testing::Values(1, 4), ::testing::PrintToStringParamName());

TEST_P(PipelineBlocking, ARefusedItemStaysWithItsPusher) {
    auto pipeline = make_pipeline<std::unique_ptr<int>>(runtime, room_for_two).build();
    auto item = std::make_unique<int>(7);
    ASSERT_TRUE(pipeline.try_push(nullptr) && pipeline.try_push(nullptr));
    EXPECT_FALSE(pipeline.try_push(std::move(item)));
    EXPECT_TRUE(pipeline.try_pop());
    // NOLINTNEXTLINE(bugprone-use-after-move): it was refused.
    EXPECT_TRUE(pipeline.try_push(std::move(item)));
    EXPECT_TRUE(pipeline.try_pop());
    EXPECT_THAT(pipeline.try_pop()->value(), ::testing::Pointee(7));
    EXPECT_FALSE(pipeline.try_pop());
}

TEST_P(PipelineBlocking, ACameraLosesItsOldestWaitingFrames) {
    auto pipeline =
        make_pipeline<int>(runtime, {.max_in_flight = 2, .max_waiting = 2, .when_full = WhenFull::drop_oldest})
            .parallel(held_by(gate))
            .into(collect(output));
    for (int frame = 0; frame < 10; ++frame) EXPECT_TRUE(pipeline.push(frame));
    EXPECT_FALSE(pipeline.try_push(10));
    gate.open();
    pipeline.wait();
    EXPECT_THAT(output, ElementsAre(0, 1, 8, 9));
    EXPECT_EQ(pipeline.counts(), (PipelineCounts{.pushed = 10, .delivered = 4, .dropped = 6}));
}

TEST_P(PipelineBlocking, ClosingReleasesABlockedPusherAndKeepsTheItems) {
    auto pipeline = make_pipeline<int>(runtime, room_for_two).build();
    Signal room{2};
    std::jthread pusher{[&] {
        while (pipeline.push(0)) room.subtract(1);
    }};
    room.wait(Condition::equal, 0);
    pipeline.close();
    pusher.join();
    EXPECT_TRUE(pipeline.pop() && pipeline.pop());
    EXPECT_FALSE(pipeline.pop());
}

TEST(PipelineWithoutASink, TakesMoreThanItsLimitsFromTheOnlyThreadThatCouldPop) {
    std::vector<std::string> warnings;
    Runtime runtime{{.devices = "cpu", .on_warning = [&](const std::string& message) { warnings.push_back(message); }}};
    auto pipeline = make_pipeline<int>(runtime, room_for_two).parallel([](int item) { return item; }).build();
    for (int item = 0; item < 10; ++item) EXPECT_TRUE(pipeline.push(item));
    EXPECT_THAT(warnings, ElementsAre(::testing::HasSubstr("max_waiting")));
    EXPECT_THROW_SAYING(pipeline.wait(), Error, "no other thread pops");
    for (int item = 0; item < 10; ++item) EXPECT_EQ(pipeline.pop()->value(), item);
    EXPECT_TRUE(pipeline.try_push(0) && pipeline.try_push(1));
    EXPECT_FALSE(pipeline.try_push(2)) << "the limits hold again";
}

TEST_P(PipelineBlocking, HundredsOfTasksMayWaitToPush) {
    constexpr int tasks = 300;
    auto pipeline = make_pipeline<int>(runtime, room_for_two).parallel(held_by(gate)).into(collect(output));
    Signal absent{tasks};
    for (int task = 0; task < tasks; ++task) {
        queue.submit([&, task] {
            absent.subtract(1);
            pipeline.push(task);
        });
    }
    absent.wait(Condition::equal, 0);
    gate.open();
    queue.wait();
    pipeline.wait();
    EXPECT_THAT(output, ::testing::UnorderedElementsAreArray(first_numbers(tasks)));
}

TEST_P(PipelineBlocking, ItemsMoveWithNobodyWaiting) {
    Signal left{2};
    auto pipeline = make_pipeline<int>(runtime).parallel(held_by(gate)).into([&](const auto&) { left.subtract(1); });
    pipeline.push(0);
    pipeline.push(1);
    gate.open();
    EXPECT_TRUE(left.wait_for(Condition::equal, 0, std::chrono::seconds{60}));
}

// The main thread waits on a signal, so it does not help.
TEST_P(PipelineBlocking, OneTaskMayPushWhileAnotherPops) {
    auto pipeline = make_pipeline<int>(runtime, room_for_two).parallel([](int item) { return item; }).build();
    Signal done{2};
    queue.submit(
        [&] {
            while (auto outcome = pipeline.pop()) output.push_back(outcome->value());
        },
        decrements(done));
    queue.submit(
        [&] {
            for (int item = 0; item < 100; ++item) pipeline.push(item);
            pipeline.close();
            pipeline.wait();
        },
        decrements(done));
    done.wait(Condition::equal, 0);
    queue.wait();
    EXPECT_EQ(output, first_numbers(100));
}

TEST_P(PipelineBlocking, ASinkMayFeedAnotherPipeline) {
    auto second = make_pipeline<int>(runtime, room_for_two).into(collect(output));
    auto first = make_pipeline<int>(runtime).into([&](Outcome<int> outcome) { second.push(outcome.value()); });
    for (int item = 0; item < 100; ++item) first.push(item);
    first.wait();
    second.wait();
    EXPECT_EQ(output, first_numbers(100));
}

TEST_P(PipelineBlocking, AStageThatWouldBlockOnItsOwnPipelineThrows) {
    Pipeline<int, int> pipeline = make_pipeline<int>(runtime, room_for_two)
                                      .parallel([&](int item) {
                                          while (item == 0 && pipeline.push(1)) continue;
                                          return item;
                                      })
                                      .build();
    pipeline.push(0);
    EXPECT_THROW_SAYING(pipeline.pop()->value(), Error, "its own pipeline");
    EXPECT_EQ(pipeline.pop()->value(), 1);
}

TEST_P(PipelineBlocking, AWaitForWorkThatNeedsTheWaiterThrows) {
    Buffer<int> table{runtime, 1};
    std::optional<HostAccess<int>> held = table.write();
    {
        auto pipeline = make_pipeline<int>(runtime)
                            .parallel([&](int item, Queue& own) {
                                own.submit([] {}, reads(table));
                                return item;
                            })
                            .into(collect(output));
        pipeline.push(0);
        EXPECT_THROW_SAYING(pipeline.wait(), Error, "could never end");
    }
    // The destructor could not wait either, so it has cancelled the item.
    held.reset();
    table.write();
    EXPECT_THAT(output, IsEmpty());
}

TEST(PipelineHelping, ABlockedCallerRunsStagesWhenNoWorkerCan) {
    // Stages that keep their threads until the caller has run one leave it the only thread that can get anywhere.
    const int threads = static_cast<int>(std::thread::hardware_concurrency()) + 1;
    Runtime runtime{"cpu:threads=" + std::to_string(threads)};
    Signal unhelped{1};
    auto pipeline = make_pipeline<int>(runtime)
                        .parallel([&, caller = std::this_thread::get_id()](int item) {
                            if (std::this_thread::get_id() == caller) unhelped.store(0);
                            unhelped.wait_for(Condition::equal, 0, std::chrono::seconds{60});
                            return item;
                        })
                        .into([](const auto&) {});
    for (int item = 0; item < 4 * threads; ++item) pipeline.push(item);
    EXPECT_EQ(unhelped.load(), 0);
}

TEST_P(PipelineBlocking, CancellingDropsAllThatIsInside) {
    auto pipeline = make_pipeline<int>(runtime, room_for_two).parallel(held_by(gate)).into(collect(output));
    pipeline.push(0);
    pipeline.push(1);
    pipeline.cancel();
    EXPECT_FALSE(pipeline.push(2));
    gate.open();
    pipeline.wait();
    EXPECT_THAT(output, IsEmpty());
    EXPECT_EQ(pipeline.counts(), (PipelineCounts{.pushed = 2, .dropped = 2}));
}

TEST_P(PipelineBlocking, DestructionDeliversWhatIsPending) {
    {
        auto pipeline = make_pipeline<int>(runtime).parallel(held_by(gate)).into(collect(output));
        for (const int item : {0, 1, 2}) pipeline.push(item);
        queue.submit([&] { gate.open(); });
    }
    EXPECT_THAT(output, ElementsAre(0, 1, 2));
    queue.wait();
}

TEST_P(PipelineBlocking, DestructionWithoutASinkFreesAllItemsAndStages) {
    const auto token = std::make_shared<int>();
    for (int round = 0; round < 100; ++round) {
        {
            auto pipeline = make_pipeline<std::shared_ptr<int>>(runtime, {.max_in_flight = 4})
                                .parallel([token](std::shared_ptr<int> item, Queue& own) {
                                    own.submit([item] {});
                                    return item;
                                })
                                .build();
            for (int item = 0; item < 5; ++item) pipeline.push(token);
            if (round % 2 == 0) pipeline.pop();
        }
        ASSERT_EQ(token.use_count(), 1);
    }
}

}  // namespace
}  // namespace tandem::test
