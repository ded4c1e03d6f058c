#include "values.hpp"

#include <support/errors.hpp>
#include <tandem/queues/ring.hpp>

#include <array>
#include <atomic>
#include <thread>

namespace tandem {
namespace {

using ::testing::Each;

class HostTasks : public ::testing::Test {
protected:
    Runtime runtime{"cpu"};
    Queue queue{runtime};
};

TEST_F(HostTasks, TakeViewsOrUseTheBuffersThatTheyDeclared) {
    Buffer<int> data{runtime, 10};
    AppendList<int> list{runtime};
    queue.submit([](View<int> all) { std::iota(all.begin(), all.end(), 0); }, writes(data, each));
    queue.submit([&] { data.write({4, 6})[1] += data.read({2, 8})[0]; }, updates(data, Range{2, 8}));
    queue.submit([](View<const int> all, Appender<int> out) { out.push(all[5]); }, reads(data), appends(list));
    Index size = 0;
    queue.submit([&] { size = list.size(); }, reads(list)).wait();
    EXPECT_EQ(size, 1);
    EXPECT_EQ(list.read()[0], 7);
    EXPECT_THROW_SAYING(queue.submit([&] { data.write(); }, reads(data)).wait(), Error, "could never end");
}

TEST_F(HostTasks, MayBeMoveOnlyMutableLargeAndOverAligned) {
    struct alignas(128) Large {
        std::array<int, 1000> values{};
    };
    int result = 0;
    queue
        .submit([&result, owned = std::make_unique<int>(3), large = Large{}]() mutable {
            large.values[999] = *owned;
            result = reinterpret_cast<std::uintptr_t>(&large) % 128 == 0 ? large.values[999] : -1;
        })
        .wait();
    EXPECT_EQ(result, 3);
}

TEST_F(HostTasks, LetGoOfWhatTheyCapturedBeforeTheyComplete) {
    const auto token = std::make_shared<int>();
    const Event failed = queue.submit([token] { throw std::runtime_error("no"); });
    const Event skipped = queue.submit([token] {}, after(failed));
    const Event kernel = queue.dispatch(Grid{100}, [token](Item<1>) {});
    EXPECT_THROW(skipped.wait(), Error);
    kernel.wait();
    EXPECT_EQ(token.use_count(), 1);
}

TEST_F(HostTasks, OnSeparatePartsOfABufferDoNotWaitForEachOther) {
    Buffer<int> data{runtime, 100};
    HostAccess<int> low_half = data.write({0, 50});
    const Event overlapping = queue.submit([] {}, reads(data, Range{49, 51}));
    queue.submit([] {}, writes(data, Range{51, 100})).wait();
    EXPECT_FALSE(overlapping.ready());
    low_half.release();
    overlapping.wait();
}

TEST_F(HostTasks, KeepTheOrderOfSubmissionAcrossQueues) {
    std::array queues{Queue{runtime}, Queue{runtime}, Queue{runtime}};
    Buffer<int> token{runtime, 1};
    std::vector<int> order;
    std::mt19937 random{1};
    for (int task = 0; task < 20'000; ++task) {
        queues[random() % 3].submit([&order, task] { order.push_back(task); }, updates(token));
    }
    token.read();
    EXPECT_TRUE(order == test::counting(20'000));
}

TEST_F(HostTasks, FromManyThreadsEachRunOnce) {
    constexpr int threads = 8;
    constexpr int tasks_each = 5000;
    Queue small{runtime, {.capacity = 16}};
    std::vector<int> runs(threads * tasks_each);
    std::vector<std::jthread> producers;
    producers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
        producers.emplace_back([&, thread] {
            for (int task = 0; task < tasks_each; ++task) {
                (task % 2 == 0 ? small : queue).submit([&count = runs[thread * tasks_each + task]] { ++count; });
            }
        });
    }
    producers.clear();
    small.wait();
    queue.wait();
    EXPECT_THAT(runs, Each(1));
}

TEST_F(HostTasks, TravelThroughARingInTheCallersMemory) {
    std::vector<Packet> memory(Ring::bytes_for(4) / sizeof(Packet));
    Queue own{runtime, {.capacity = 4, .ring_memory = std::as_writable_bytes(std::span{memory})}};
    own.dispatch(Grid{12'345, 6}, [](Item<2>) {}).wait();
    EXPECT_EQ(std::ranges::count_if(memory, [](const Packet& packet) { return packet.grid[0] == 12'345; }), 1);
}

TEST_F(HostTasks, QueueWaitThrowsEachFailureThatNobodyHasSeenOnce) {
    const Event seen = queue.submit([] { throw std::runtime_error("seen"); });
    queue.submit([] { throw std::runtime_error("first"); }, barrier_bit());
    queue.submit([] { throw 2; }, barrier_bit());
    EXPECT_THROW(seen.wait(), std::runtime_error);
    EXPECT_THROW_SAYING(queue.wait(), std::runtime_error, "first");
    EXPECT_THROW(queue.wait(), int);
    queue.wait();
}

TEST_F(HostTasks, AKernelThatThrowsOnTheCpuFailsItsEvent) {
    const Event event = queue.dispatch(Grid{100'000}, [](Item<1> i) {
        if (i[0] == 77'777) throw std::out_of_range("item 77777");
    });
    EXPECT_THROW_SAYING(event.wait(), std::out_of_range, "item 77777");
    const auto greedy = [](Group<1>& group) { group.scratch<int>(17); };
    EXPECT_THROW_SAYING(queue.dispatch(Grid{1}.scratch(64), greedy).wait(), Error, "took 68 bytes of scratch memory");
}

}  // namespace
}  // namespace tandem
