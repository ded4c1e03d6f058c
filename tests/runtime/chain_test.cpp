#include <support/errors.hpp>
#include <tandem/tandem.hpp>

#include <oneapi/tbb/global_control.h>

#include <optional>
#include <random>

namespace tandem {
namespace {

class ChainsOfHostTasks : public ::testing::TestWithParam<const char*> {
protected:
    /// The task checks that it is the next in line.
    Event count(int expected) {
        return queue.submit([expected](View<int> value) { EXPECT_EQ(value[0]++, expected); }, updates(counter));
    }

    tbb::global_control parallelism{tbb::global_control::max_allowed_parallelism, 8};
    Runtime runtime{GetParam()};
    Queue queue{runtime};
    Buffer<int> counter{runtime, 1};
};

TEST_P(ChainsOfHostTasks, KeepEveryKindOfOrderUnderRandomUse) {
    std::mt19937 random{5};
    Queue other{runtime};
    Buffer<int> halves{runtime, 2};
    int in_halves[2] = {};
    std::vector<Event> events;
    for (int task = 0; task < 20'000; ++task) {
        events.push_back(count(task));
        const int half = task / 300 % 2;
        queue.submit([half, expected = in_halves[half]++](View<int> both) { EXPECT_EQ(both[half]++, expected); },
                     updates(halves, Range{half, half + 1}));
        const Event& earlier = events[std::max(0, task - static_cast<int>(random() % 50))];
        const auto check_count = [task](View<const int> value) { EXPECT_EQ(value[0], task + 1); };
        const auto check_earlier = [earlier] { EXPECT_TRUE(earlier.ready()); };
        switch (random() % 1000) {
            case 0: earlier.wait(); break;
            case 1: events.back().wait(); break;
            case 2: other.submit(check_count, reads(counter)); break;
            case 3: other.submit(check_earlier, after(earlier)); break;
            case 4: queue.submit(check_earlier, barrier_bit()); break;
            case 5: queue.barrier_and({other.submit(check_count, reads(counter), after(events.back()))}); break;
            case 6: EXPECT_EQ(counter.read()[0], task + 1); break;
            case 7: other.submit([earlier] { earlier.wait(); }); break;
            default: break;
        }
    }
    queue.wait();
    other.wait();
    EXPECT_EQ(counter.read()[0], 20'000);
}

TEST_P(ChainsOfHostTasks, CompleteOneByOne) {
    Signal go_on{1};
    std::vector<Event> events(50);
    HostAccess<int> held = counter.write();
    for (int task = 0; task < 50; ++task) events[task] = count(task);
    queue.submit([&](View<int> /*value*/) { go_on.wait(Condition::equal, 0); }, updates(counter));
    const Event last = count(50);
    held.release();
    EXPECT_TRUE(events.back().wait_for(std::chrono::minutes{1}));
    events.back().wait();
    EXPECT_FALSE(last.ready());
    go_on.store(0);
    last.wait();
}

TEST_P(ChainsOfHostTasks, AreSkippedFromAFailureOn) {
    std::vector<Event> events;
    HostAccess<int> held = counter.write();
    for (int task = 0; task < 1500; ++task) {
        const auto fail = [](View<int> /*value*/) { throw std::out_of_range("the hundredth"); };
        events.push_back(task == 100 ? queue.submit(fail, updates(counter)) : count(task));
    }
    held.release();
    EXPECT_THROW(queue.wait(), std::out_of_range);
    for (int task = 0; task < 100; ++task) EXPECT_NO_THROW(events[task].wait());
    for (int task = 101; task < 1500; ++task) EXPECT_THROW_SAYING(events[task].wait(), Error, "the hundredth");
    EXPECT_THROW_SAYING(counter.read(), Error, "the hundredth");
}

TEST_P(ChainsOfHostTasks, ThatOverwriteGoOnAfterAFailure) {
    for (const int failing : {30, 59}) {
        HostAccess<int> held = counter.overwrite();
        for (int task = 0; task < 60; ++task) {
            queue.submit(
                [=](View<int> value) {
                    if (task == failing) throw std::out_of_range("no value");
                    value[0] = task;
                },
                writes(counter));
        }
        held.release();
        EXPECT_THROW(queue.wait(), std::out_of_range);
        if (failing == 30) {
            EXPECT_EQ(counter.read()[0], 59);
        }
    }
    EXPECT_THROW_SAYING(counter.read(), Error, "no value");
}

TEST_P(ChainsOfHostTasks, CanBeCancelledFromTheMiddleOrAllAtOnce) {
    for (const int first_cancelled : {40, 0}) {
        std::vector<Event> events(80);
        HostAccess<int> held = counter.overwrite();
        held[0] = 0;
        for (int task = 0; task < 80; ++task) events[task] = count(task);
        first_cancelled > 0 ? static_cast<void>(events[first_cancelled].cancel()) : queue.cancel();
        held.release();
        for (int task = 0; task < first_cancelled; ++task) EXPECT_NO_THROW(events[task].wait());
        EXPECT_THROW(events[first_cancelled].wait(), Cancelled);
        for (int task = first_cancelled; task < 80; ++task) EXPECT_THROW_SAYING(events[task].wait(), Error, "cancel");
    }
}

TEST_P(ChainsOfHostTasks, ReachTheirBufferAndCannotWaitForTheirSuccessors) {
    std::vector<Event> events(40);
    HostAccess<int> held = counter.write();
    for (int task = 0; task < 40; ++task) {
        const auto body = [&, task] {
            ++counter.write()[0];
            if (task != 20) return;
            EXPECT_THROW_SAYING(events[39].wait(), Error, "could never end");
            EXPECT_THROW_SAYING(events[25].wait(), Error, "could never end");
        };
        events[task] = queue.submit(body, updates(counter));
    }
    held.release();
    EXPECT_EQ(counter.read()[0], 40);
}

TEST_P(ChainsOfHostTasks, StopWhenOneDestroysTheirWrappedBuffer) {
    Runtime quiet{{.devices = GetParam(), .on_warning = [](const std::string& /*message*/) {}}};
    Queue own{quiet};
    std::vector<int> memory(1);
    std::optional<Buffer<int>> wrapped = Buffer<int>::wrap(quiet, memory);
    HostAccess<int> held = wrapped->write();
    for (int task = 0; task < 40; ++task) {
        own.submit([&, task](View<int> value) { task == 20 ? wrapped.reset() : static_cast<void>(++value[0]); },
                   updates(*wrapped));
    }
    held.release();
    EXPECT_THROW_SAYING(own.wait(), Error, "destroyed first");
    EXPECT_EQ(memory[0], 20);
}

INSTANTIATE_TEST_SUITE_P(With, ChainsOfHostTasks, ::testing::Values("cpu:threads=1", "cpu:threads=6"),
                         [](const auto& instance) { return instance.index == 0 ? "OneThread" : "SixThreads"; });

}  // namespace
}  // namespace tandem
