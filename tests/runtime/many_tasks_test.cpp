#include <support/errors.hpp>
#include <tandem/tandem.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <random>
#include <thread>

namespace tandem {
namespace {

class ManyHostTasks : public ::testing::TestWithParam<const char*> {
protected:
    tbb::global_control parallelism{tbb::global_control::max_allowed_parallelism, 8};
    Runtime runtime{GetParam()};
    Queue queue{runtime};
};

TEST_P(ManyHostTasks, From32ThreadsEachRunOnce) {
    constexpr int threads = 32;
    constexpr int tasks = 3000;
    std::vector<int> runs(threads * tasks);
    std::vector<std::jthread> feeders;
    feeders.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
        feeders.emplace_back([&, thread] {
            Queue own{runtime, {.capacity = 64}};
            Queue& used = thread % 4 == 0 ? queue : own;
            for (int task = 0; task < tasks; ++task) used.submit([&runs, at = thread * tasks + task] { ++runs[at]; });
            used.wait();
            EXPECT_EQ(std::count(&runs[thread * tasks], &runs[thread * tasks] + tasks, 1), tasks);
        });
    }
}

TEST_P(ManyHostTasks, KeepEveryKindOfOrderUnderRandomUse) {
    constexpr int tasks = 6000;
    const auto feed = [&](unsigned seed, Queue& used) {
        std::mt19937 random{seed};
        Queue other{runtime};
        std::vector<std::atomic<bool>> done(tasks);
        std::vector<Event> events;
        const auto all_done_below = [&](int end) {
            EXPECT_EQ(std::count(done.begin(), done.begin() + end, true), end);
        };
        for (int task = 0; task < tasks; ++task) {
            events.push_back(used.submit([&, task] { done[task] = true; }));
            const int earlier = std::max(0, task - static_cast<int>(random() % 100));
            const auto follow = [&, earlier] { EXPECT_TRUE(done[earlier]); };
            switch (random() % 200) {
                case 0: events[earlier].wait(), follow(); break;
                case 1: other.submit(follow, after(events[earlier])); break;
                case 2: used.submit(follow, after(events[earlier])); break;
                case 3: used.submit([&, task] { all_done_below(task + 1); }, barrier_bit()); break;
                case 4: other.submit([] {}, after(events[earlier].then(follow))); break;
                case 5: used.barrier_and({events[earlier]}), used.submit(follow); break;
                case 6: used.submit([follow, event = events[earlier]] { event.wait(), follow(); }); break;
                default: break;
            }
        }
        used.wait();
        all_done_below(tasks);
        other.wait();
    };
    Queue second{runtime};
    const std::jthread feeders[] = {std::jthread{feed, 1, std::ref(queue)}, std::jthread{feed, 2, std::ref(queue)},
                                    std::jthread{feed, 3, std::ref(second)}};
}

TEST_P(ManyHostTasks, FailOneByOne) {
    std::vector<Event> events;
    events.reserve(2000);
    for (int task = 0; task < 2000; ++task) {
        events.push_back(queue.submit([task] {
            if (task % 500 == 250) throw std::out_of_range(std::to_string(task));
        }));
    }
    EXPECT_THROW(queue.wait(), std::out_of_range);
    for (int task = 0; task < 2000; ++task) {
        if (task % 500 != 250) {
            EXPECT_TRUE(events[task].ready());
            continue;
        }
        EXPECT_THROW_SAYING(events[task].wait(), std::out_of_range, std::to_string(task));
        EXPECT_THROW_SAYING(queue.submit([] {}, after(events[task])).wait(), Error, "was skipped");
    }
}

TEST_P(ManyHostTasks, MayWaitForLaterOnesButNotForThemselves) {
    constexpr int tasks = 200;
    std::vector<Event> events(tasks);
    std::atomic<int> ran{0};
    Queue side{runtime};
    Signal submitting{1};
    const Event submitted = side.barrier_and({submitting});
    for (int task = 0; task < tasks; ++task) {
        events[task] = queue.submit([&, task] {
            if (task % 50 == 10) submitted.wait(), events[task + 3].wait();
            if (task == 99) {
                submitted.wait();
                EXPECT_THROW_SAYING(events[task].wait(), Error, "could never end");
                EXPECT_THROW_SAYING(queue.wait(), Error, "could never end");
            }
            ++ran;
        });
    }
    submitting.store(0);
    queue.wait();
    EXPECT_EQ(ran, tasks);
}

TEST_P(ManyHostTasks, AreEitherRunOrCancelled) {
    constexpr int tasks = 5000;
    std::vector<char> ran(tasks);
    std::vector<Event> events;
    for (int task = 0; task < tasks; ++task) {
        events.push_back(queue.submit([&, task] { ran[task] = 1; }));
        if (task % 97 == 50) events[task - 20].cancel();
        if (task % 1000 == 999) queue.cancel();
    }
    queue.wait();
    for (int task = 0; task < tasks; ++task) {
        if (ran[task] != 0) {
            EXPECT_NO_THROW(events[task].wait());
        } else {
            EXPECT_THROW(events[task].wait(), Cancelled);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(With, ManyHostTasks, ::testing::Values("cpu:threads=1", "cpu:threads=6"),
                         [](const auto& instance) { return instance.index == 0 ? "OneThread" : "SixThreads"; });

TEST(Arenas, TheApplicationsOwnRunsTheWork) {
    tbb::task_arena arena{3};
    Runtime runtime{{.devices = "cpu", .arena = arena}};
    EXPECT_EQ(runtime.devices()[0].compute_units, 3);
    Queue queue{runtime};
    Signal concurrency{0};
    queue.submit([&] { concurrency.store(tbb::this_task_arena::max_concurrency()); });
    EXPECT_EQ(concurrency.wait(Condition::not_equal, 0), 3);
}

}  // namespace
}  // namespace tandem
