#include "held_work.hpp"

#include <support/errors.hpp>

#include <atomic>

namespace tandem {
namespace {

using test::is_held;

class Barriers : public ::testing::Test {
protected:
    /// An event of another queue that completes when `signal` is 0.
    Event event_of(const Signal& signal) { return others.emplace_back(runtime).barrier_and({signal}); }

    Runtime runtime{"cpu:threads=1"};
    std::vector<Queue> others;
    Queue queue{runtime};
    Signal first{1};
    Signal second{1};
};

// This also shows that `is_held` can be false.
TEST_F(Barriers, ThatAreOpenHoldNothing) {
    Buffer<int> data{runtime, 1};
    first.store(0);
    EXPECT_FALSE(is_held(runtime, queue.submit([] {}, barrier_bit())));
    EXPECT_FALSE(is_held(runtime, queue.submit([] {}, updates(data))));
    // Another thread may be the one to pass a barrier, so these need not be done in their turn.
    constexpr std::chrono::seconds long_enough{60};
    EXPECT_TRUE(queue.submit([] {}, after(event_of(first))).wait_for(long_enough));
    queue.barrier_and({first});
    EXPECT_TRUE(queue.submit([] {}).wait_for(long_enough));
    queue.barrier_or({first, second});
    EXPECT_TRUE(queue.submit([] {}).wait_for(long_enough));
}

TEST_F(Barriers, ABlockedTaskDoesNotHoldTheQueue) {
    const Event blocked = queue.submit([] {}, after(event_of(first)));
    queue.submit([] {}).wait();
    EXPECT_TRUE(is_held(runtime, blocked));
    first.store(0);
    blocked.wait();
}

TEST_F(Barriers, TheBarrierBitWaitsForAllEarlierWorkButHoldsNoLaterWork) {
    queue.submit([] {}, after(event_of(first)));
    const Event with_bit = queue.submit([] {}, barrier_bit());
    queue.submit([] {}).wait();
    EXPECT_TRUE(is_held(runtime, with_bit));
    first.store(0);
    with_bit.wait();
}

TEST_F(Barriers, AndHoldsLaterWorkUntilEachDependencyHasBeenMetOnce) {
    const Event barrier = queue.barrier_and({first, event_of(second), Event{}});
    const Event behind = queue.submit([] {});
    first.store(0);
    first.store(1);
    EXPECT_TRUE(is_held(runtime, behind));
    second.subtract(1);
    behind.wait();
    EXPECT_TRUE(barrier.ready());
}

TEST_F(Barriers, OrEndsWithItsFirstDependency) {
    queue.barrier_or({first, event_of(second)});
    const Event behind = queue.submit([] {});
    EXPECT_TRUE(is_held(runtime, behind));
    second.store(0);
    behind.wait();

    queue.barrier_or({first, Event{}}).wait();
    queue.barrier_and({}).wait();
    EXPECT_THROW_SAYING(queue.barrier_or({}), UsageError, "would never end");
}

TEST_F(Barriers, HoldMoreTasksThanTheRingDoes) {
    Queue small{runtime, {.capacity = 4}};
    small.barrier_and({first});
    std::atomic<int> ran{0};
    Event last;
    for (int task = 0; task < 3000; ++task) last = small.submit([&] { ++ran; });
    EXPECT_TRUE(is_held(runtime, last));
    EXPECT_EQ(ran, 0);
    first.store(0);
    small.wait();
    EXPECT_EQ(ran, 3000);
}

TEST_F(Barriers, AWaitForOneselfThroughAnOrThrows) {
    Queue other{runtime};
    Event own;
    const Event gate = event_of(first);
    own = queue.submit(
        [&] {
            const Event later = other.submit([] {}, after(own));
            EXPECT_THROW_SAYING(other.barrier_or({own, later}).wait(), Error,
                                "could never end: it is inside host task own");
            // One way out is enough.
            Queue third{runtime};
            const Event either = third.barrier_or({own, queue.submit([] {})});
            either.wait();
        },
        after(gate), named("own"));
    first.store(0);
    own.wait();
}

TEST_F(Barriers, ReadingWaitsForAWriterBehindABarrier) {
    Buffer<int> data{runtime, 1};
    queue.barrier_and({first});
    queue.submit([](View<int> out) { out[0] = 7; }, writes(data));
    // The reader has the only thread, so the barrier opens only once it waits or has ended.
    Queue other{runtime};
    const Event reader = other.submit([&] {
        other.submit([&] { first.store(0); });
        EXPECT_EQ(data.read()[0], 7);
    });
    reader.wait();
}

TEST_F(Barriers, AFailedDependencyFailsTheBarrierButNotTheQueue) {
    const Event failed = queue.submit([] { throw std::runtime_error("cause"); });
    EXPECT_THROW_SAYING(queue.barrier_and({failed}).wait(), Error, "a barrier was skipped: a host task failed: cause");
    EXPECT_THROW_SAYING(queue.barrier_or({failed, first}).wait(), Error, "cause");
    queue.submit([] {}).wait();
}

TEST_F(Barriers, DestroyingASignalFailsTheBarrierThatWaitsForIt) {
    const Event orphan = queue.barrier_and({Signal{1}});
    EXPECT_THROW_SAYING(orphan.wait(), Error, "a signal was destroyed");
}

TEST_F(Barriers, EventsOfAnotherRuntimeOrderAndFailWork) {
    Runtime second_runtime{"cpu"};
    Queue there{second_runtime};
    there.barrier_and({first});
    const Event follower = queue.submit([] {}, after(there.submit([] { throw std::runtime_error("far away"); })));
    EXPECT_TRUE(is_held(runtime, follower));
    first.store(0);
    EXPECT_THROW_SAYING(follower.wait(), Error, "far away");
}

}  // namespace
}  // namespace tandem
