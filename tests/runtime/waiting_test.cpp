#include <support/errors.hpp>
#include <tandem/tandem.hpp>

#include <atomic>
#include <thread>

namespace tandem {
namespace {

using namespace std::chrono_literals;

/// Every test runs with one thread, where a careless wait hangs, and with several.
class Waiting : public ::testing::TestWithParam<int> {
protected:
    Runtime runtime{"cpu:threads=" + std::to_string(GetParam())};
    Queue queue{runtime};
};

INSTANTIATE_TEST_SUITE_P(Threads, Waiting, ::testing::Values(1, 4), ::testing::PrintToStringParamName());

// The next two programs hang on plain oneTBB with one worker. The main thread waits on a signal, so it does not help.

TEST_P(Waiting, ATaskMaySubmitAChildAndWaitForIt) {
    Signal done{1};
    bool child_ran_first = false;
    queue.submit(
        [&] {
            bool child_ran = false;
            queue.submit([&] { child_ran = true; }).wait();
            child_ran_first = child_ran;
        },
        decrements(done));
    done.wait(Condition::equal, 0);
    EXPECT_TRUE(child_ran_first);
}

TEST_P(Waiting, AWaitingTaskDoesNotPickUpOneThatWaitsForIt) {
    Queue other{runtime};
    Signal outside{1};
    Signal started{2};
    Signal done{2};
    const Event outside_event = other.barrier_and({outside});
    const auto start_and_wait_for = [&](const Event& event) {
        return queue.submit(
            [&started, event] {
                started.subtract(1);
                event.wait();
            },
            decrements(done));
    };
    const Event a = start_and_wait_for(outside_event);
    started.wait(Condition::less, 2);
    const Event b = start_and_wait_for(a);
    started.wait(Condition::equal, 0);

    EXPECT_FALSE(a.ready());
    outside.store(0);
    done.wait(Condition::equal, 0);
    EXPECT_TRUE(b.wait_for(60s));
}

int fibonacci(Queue& queue, int n) {
    if (n < 2) return n;
    int parts[2] = {};
    const Event first = queue.submit([&] { parts[0] = fibonacci(queue, n - 1); });
    const Event second = queue.submit([&] { parts[1] = fibonacci(queue, n - 2); });
    first.wait();
    second.wait();
    return parts[0] + parts[1];
}

TEST_P(Waiting, RecursiveSubmitAndWaitFinishes) {
    EXPECT_EQ(fibonacci(queue, 17), 1597);
}

TEST_P(Waiting, NoMoreThreadsAreAtWorkThanAskedFor) {
    std::atomic<int> at_work{0};
    std::atomic<bool> too_many{false};
    const auto work = [&] {
        if (++at_work > GetParam()) too_many = true;
        std::this_thread::sleep_for(100us);
        --at_work;
    };
    std::vector<std::jthread> waiters;
    waiters.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
        waiters.emplace_back([&] {
            for (int round = 0; round < 20; ++round) {
                queue
                    .submit([&] {
                        work();
                        queue.dispatch(Grid{4}, [&](Item<1>) { work(); }).wait();
                        work();
                    })
                    .wait();
            }
        });
    }
    waiters.clear();
    EXPECT_FALSE(too_many);
}

TEST_P(Waiting, AWaiterRunsNoUnrelatedWork) {
    std::atomic<bool> waiting{true};
    std::atomic<int> picked_up{0};
    for (int task = 0; task < 200; ++task) {
        queue.submit([&, waiter = std::this_thread::get_id()] {
            if (waiting && std::this_thread::get_id() == waiter) ++picked_up;
            std::this_thread::sleep_for(20us);
        });
    }
    queue.submit([] {}).wait();
    waiting = false;
    queue.wait();
    EXPECT_EQ(picked_up, 0);
}

TEST_P(Waiting, AWaiterRunsNoUnrelatedWorkThatReusesTheRecordOfWorkItNeeded) {
    std::atomic<bool> waiting{true};
    std::atomic<int> picked_up{0};
    const auto unrelated = [&, waiter = std::this_thread::get_id()] {
        if (waiting && std::this_thread::get_id() == waiter) ++picked_up;
    };
    Buffer<int> order{runtime, 1};
    Event last;
    for (int task = 0; task < 500; ++task) last = queue.submit([&] { queue.submit(unrelated); }, updates(order));
    last.wait();
    waiting = false;
    queue.wait();
    EXPECT_EQ(picked_up, 0);
}

TEST_P(Waiting, ATaskThatFillsItsOwnRingDrainsIt) {
    Queue small{runtime, {.capacity = 2}};
    std::atomic<int> ran{0};
    const Event parent = small.submit([&] {
        for (int child = 0; child < 100; ++child) small.submit([&] { ++ran; }, barrier_bit());
    });
    parent.wait();
    small.wait();
    EXPECT_EQ(ran, 100);
}

TEST_P(Waiting, WaitingForAQueueInsideItsOwnTaskThrows) {
    EXPECT_THROW_SAYING(queue.submit([&] { queue.wait(); }).wait(), Error, "of that same queue");
    queue.wait();
}

TEST_P(Waiting, WaitingForWorkThatComesAfterTheWaitingTaskThrows) {
    Buffer<int> data{runtime, 1};
    Queue other{runtime};
    const Event parent = queue.submit([&] { other.submit([] {}, writes(data)).wait(); }, writes(data), named("parent"));
    EXPECT_THROW_SAYING(parent.wait(), Error, "could never end: it is inside host task parent");
}

TEST_P(Waiting, WaitingThroughAnotherRuntimeForDataThatTheThreadHoldsThrows) {
    Runtime second{"cpu:threads=1"};
    Queue there{second};
    Buffer<int> data{runtime, 1};
    const HostAccess<int> held = data.write();
    EXPECT_THROW_SAYING(there.submit([] {}, after(queue.submit([] {}, reads(data)))).wait(), Error, "still holds");
}

TEST_P(Waiting, ATaskThatWaitsForDataHeldByTheThreadThatWaitsForItThrows) {
    Buffer<int> data{runtime, 1};
    Queue other{runtime};
    Signal started{1};
    const HostAccess<int> held = data.write();
    const Event task = queue.submit([&] {
        started.store(0);
        std::this_thread::sleep_for(20ms);  // Either may be the last to sleep, and this makes it the task.
        other.submit([] {}, overwrites(data)).wait();
    });
    started.wait(Condition::equal, 0);
    EXPECT_THROW_SAYING(task.wait(), Error, "could never end");
    queue.barrier_and({}).wait();
}

TEST_P(Waiting, ATaskMayWaitForAnotherRuntime) {
    Runtime second{"cpu:threads=1"};
    Queue there{second};
    int steps = 0;
    queue.submit([&] { there.submit([&] { queue.submit([&] { ++steps; }).wait(); }).wait(); }).wait();
    EXPECT_EQ(steps, 1);
}

TEST_P(Waiting, AWaitThatWorksLeavesAKernelWhenItsTimeIsUp) {
    std::atomic<bool> has_helped{false};
    const auto own = std::this_thread::get_id();
    const auto kernel = [&](Item<1> /*item*/) { has_helped = has_helped || std::this_thread::get_id() == own; };
    for (bool is_first = true; is_first || (GetParam() > 1 && !has_helped); is_first = false) {
        const Event endless = queue.dispatch(Grid{Index{1} << 50}, kernel);
        EXPECT_FALSE(endless.work_for(std::chrono::milliseconds{1}));
        endless.cancel();
        EXPECT_THROW(std::ignore = endless.work_for(std::chrono::hours{1}), Cancelled);
    }
    EXPECT_TRUE(queue.submit([] {}).work_for(std::chrono::hours{1}));
}

TEST_P(Waiting, ATimedWaitGivesUp) {
    Signal gate{1};
    const Event held = queue.barrier_and({gate});
    EXPECT_FALSE(held.wait_for(2ms));
    gate.store(0);
    EXPECT_TRUE(held.wait_for(60s));
    EXPECT_TRUE(Event{}.wait_for(0s));
}

}  // namespace
}  // namespace tandem
