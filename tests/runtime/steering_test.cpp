// Priorities, cancellation and continuations.

#include "kernels.hpp"
#include "values.hpp"

#include <support/errors.hpp>

#include <atomic>
#include <thread>

namespace tandem {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

constexpr Index many_items = 100'000;

/// Its items are slow until it is told to hurry, so that a test can act while it runs, however long that takes.
struct Dawdle {
    Signal* started;
    std::atomic<bool>* hurries;
    std::atomic<Index>* items;

    void operator()(Item<1> /*item*/) const {
        if (items->fetch_add(1) == 0) started->store(0);
        if (!*hurries) std::this_thread::sleep_for(1ms);
    }
};

class Steering : public ::testing::Test {
protected:
    Dawdle dawdle() { return {&started, &hurries, &items}; }

    /// The urgent work, which must run before the dispatch has ended.
    void hurry() {
        EXPECT_LT(items, many_items);
        hurries = true;
    }

    Signal started{1};
    std::atomic<bool> hurries{false};
    std::atomic<Index> items{0};
    Runtime runtime{"cpu:threads=1"};
    Queue queue{runtime};
    Queue urgent{runtime, {.priority = Priority::high}};
};

TEST_F(Steering, UrgentWorkOvertakesARunningDispatch) {
    queue.dispatch(Grid{many_items}, dawdle());
    started.wait(Condition::equal, 0);
    urgent.submit([&] { hurry(); }).wait();
    queue.wait();
    EXPECT_EQ(items, many_items);
}

TEST_F(Steering, UrgentWorkTakesThePlaceOfAThreadThatWaits) {
    const std::jthread interrupter{[&] {
        started.wait(Condition::equal, 0);
        urgent.submit([&] { hurry(); });
    }};
    queue.dispatch(Grid{many_items}, dawdle()).wait();
    EXPECT_TRUE(hurries);
    EXPECT_EQ(items, many_items);
}

TEST_F(Steering, UrgentTasksGoBeforeThoseThatWereReadyFirst) {
    std::vector<int> order;
    Signal release{1};
    queue.submit([&] { started.store(0), release.wait(Condition::equal, 0); });
    started.wait(Condition::equal, 0);
    for (const int task : {1, 2}) queue.submit([&, task] { order.push_back(task); }, named("normal"));
    for (const int task : {3, 4}) urgent.submit([&, task] { order.push_back(task); }, named("urgent"));
    const Event last = queue.submit([] {}, barrier_bit());
    EXPECT_FALSE(last.ready());  // This takes all out of their rings.
    release.store(0);
    ASSERT_TRUE(last.wait_for(60s));
    urgent.wait();
    EXPECT_THAT(order, ElementsAre(3, 4, 1, 2));
}

TEST_F(Steering, CancellingStopsUnstartedItemsAndSkipsDependants) {
    Buffer<int> data{runtime, many_items};
    const Event long_one = queue.dispatch(
        Grid{many_items}, [work = dawdle()](Item<1> i, View<int>) { work(i); }, writes(data, each));
    bool has_run = false;
    const Event reader = queue.submit([&] { has_run = true; }, reads(data));
    const Event unrelated = queue.submit([] {}, barrier_bit());
    started.wait(Condition::equal, 0);
    EXPECT_TRUE(long_one.cancel());
    EXPECT_FALSE(long_one.cancel());
    EXPECT_NO_THROW(queue.wait());

    EXPECT_LT(items, many_items);
    EXPECT_THROW_SAYING(long_one.wait(), Cancelled, "was cancelled");
    EXPECT_THROW_SAYING(reader.wait(), Cancelled, "was skipped");
    EXPECT_THROW(data.read(), Cancelled);
    EXPECT_FALSE(has_run);
    EXPECT_NO_THROW(unrelated.wait());
}

TEST_F(Steering, WhatHasStartedOrEndedCannotBeCancelled) {
    Signal release{1};
    const Event running = queue.submit([&] { started.store(0), release.wait(Condition::equal, 0); });
    started.wait(Condition::equal, 0);
    const Event ready = queue.submit([&] { ++items; });
    EXPECT_FALSE(running.cancel());
    EXPECT_TRUE(ready.cancel());
    release.store(0);
    running.wait();
    EXPECT_THROW(ready.wait(), Cancelled);
    EXPECT_EQ(items, 0);
    EXPECT_FALSE(running.cancel());
    EXPECT_FALSE(Event{}.cancel());
}

TEST_F(Steering, CancellingAQueueOpensItsBarriersAndLeavesOtherQueuesAlone) {
    const Signal never{1};
    const Event barrier = queue.barrier_and({never});
    const Event held = queue.submit([&] { ++items; }, barrier_bit());
    const Event other = urgent.submit([] {});
    queue.cancel();
    queue.wait();
    EXPECT_THROW(barrier.wait(), Cancelled);
    EXPECT_THROW(held.wait(), Cancelled);
    EXPECT_NO_THROW(other.wait());
    queue.submit([&] { items += 5; }).wait();
    EXPECT_EQ(items, 5);
}

TEST(Cancelling, StopsTheChunksThatAnAcceleratorHasNotBeenGiven) {
    Runtime runtime{"emulated:capacity=24K"};
    Queue queue{runtime};
    Buffer<int> data{runtime, many_items};
    Signal state{1};
    std::atomic<Index> items{0};
    const auto kernel = [&](Item<1>, View<int>) {
        if (items++ == 0) state.store(2), state.wait(Condition::equal, 0);
    };
    const Event streamed = queue.dispatch(Grid{many_items}, kernel, writes(data, each));
    state.wait(Condition::equal, 2);
    EXPECT_TRUE(streamed.cancel());
    state.store(0);
    EXPECT_THROW(streamed.wait(), Cancelled);
    EXPECT_LT(items, many_items / 2);
}

TEST_F(Steering, ContinuationsFollowTheirEventWithNobodyWaiting) {
    std::vector<int> order;
    Signal release{1};
    queue.barrier_and({release})
        .then([&] { order.push_back(1); })
        .then([&] { order.push_back(2); })
        .finally([&](const Event& event) {
            event.wait();
            started.store(0);
        });
    EXPECT_TRUE(order.empty());
    release.store(0);
    started.wait(Condition::equal, 0);
    Event{}.then([&] { order.push_back(3); }).wait();
    EXPECT_THAT(order, ElementsAre(1, 2, 3));
}

TEST_F(Steering, OnlyFinallyRunsAfterAFailure) {
    const Event failed = queue.submit([] { throw Error("broken"); });
    const Event skipped = failed.then([&] { ++items; });
    skipped
        .finally([&](const Event& event) {
            EXPECT_THROW_SAYING(event.wait(), Error, "broken");
            items += 10;
        })
        .wait();
    EXPECT_EQ(items, 10);
    EXPECT_THROW_SAYING(failed.then({}), UsageError, "empty");
}

}  // namespace
}  // namespace tandem
