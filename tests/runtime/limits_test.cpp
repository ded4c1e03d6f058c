// Ordinary programs at many times the usual size finish, or are refused with the limit named.

#include "values.hpp"

#include <support/errors.hpp>
#include <tandem/tandem.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <numeric>
#include <random>
#include <ranges>
#include <utility>

namespace tandem {
namespace {

using ::testing::Each;

struct AddOne {
    Index first;
    void operator()(Item<1> i, View<int> values) const { ++values[first + i[0]]; }
};

struct PushOne {
    int value;
    void operator()(Item<1> /*item*/, Appender<int> list) const { list.push(value); }
};

TEST(Limits, AProducerIsSlowedButNeverBlockedForGood) {
    constexpr int tasks = 200'000;
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Signal submitted{1};
    std::atomic<int> ran{0};
    queue.barrier_and({submitted});
    for (int task = 0; task < tasks; ++task) queue.submit([&] { ++ran; });
    submitted.store(0);
    queue.wait();
    EXPECT_EQ(ran, tasks);
}

TEST(Limits, HundredsOfTasksMayWaitAtOnce) {
    constexpr int tasks = 400;
    Runtime runtime{"cpu:threads=2"};
    Queue queue{runtime};
    Queue gate{runtime};
    Signal absent{tasks};
    const Event all_there = gate.barrier_and({absent});
    for (int task = 0; task < tasks; ++task) {
        queue.submit([&] {
            absent.subtract(1);
            all_there.wait();
        });
    }
    EXPECT_NO_THROW(queue.wait());
}

TEST(Limits, WaitsMayNestDeeperThanAStack) {
    Runtime runtime{"cpu:threads=1"};
    Queue queue{runtime};
    int deepest = 0;
    const std::function<void(int)> descend = [&](int depth) {
        deepest = depth;
        if (depth < 20'000) queue.submit([&, depth] { descend(depth + 1); }).wait();
    };
    descend(0);
    EXPECT_EQ(deepest, 20'000);
}

TEST(Limits, ThousandsOfQueuesMayComeAndGoAndLieIdle) {
    Runtime runtime{"cpu"};
    std::vector<Queue> queues;
    while (queues.size() < 2000) queues.emplace_back(runtime, QueueOptions{.capacity = 4});
    std::mt19937 random{5};
    for (int task = 0; task < 5000; ++task) {
        Queue& queue = queues[random() % queues.size()];
        if (task % 7 == 0) queue = Queue{runtime};
        Signal ran{1};
        int runs = 0;
        queue.submit([&] { ++runs; }, decrements(ran));
        ran.wait(Condition::equal, 0);  // Unlike an event's wait, this leaves the packet to the runtime's threads.
        ASSERT_EQ(runs, 1);
    }
}

/// Each task notes when it ran. Those that conflict must have kept their order, and no other may be held back.
TEST(Limits, OverlappingRangesKeepTheirOrderAndNoMore) {
    struct Step {
        Range range;
        bool writes;
        bool is_held;
        Event event = {};
        int turn = -1;
    };
    for (unsigned seed = 0; seed < 30; ++seed) {
        std::mt19937 random{seed};
        Runtime runtime{"cpu"};
        Queue queue{runtime};
        Queue gate{runtime};
        Signal closed{1};
        const Event opened = gate.barrier_and({closed});
        Buffer<int> data{runtime, 2000};
        std::vector<Step> steps(600);
        std::atomic<int> turns{0};
        const auto conflict = [](const Step& one, const Step& other) {
            return (one.writes || other.writes) && one.range.overlaps(other.range);
        };
        const auto longest = std::array<unsigned, 3>{3, 40, 1000};
        for (Step& step : steps) {
            step.writes = random() % (2 + seed % 5 * 4) == 0 ? seed % 2 == 0 : seed % 2 != 0;
            step.range.first = static_cast<Index>(random() % 1000);
            step.range.last = step.range.first + 1 + static_cast<Index>(random() % longest[random() % (1 + seed % 3)]);
            const bool waits = random() % 3 == 0;
            step.is_held = waits || std::any_of(steps.data(), &step, [&](const Step& earlier) {
                               return earlier.is_held && conflict(earlier, step);
                           });
            const auto body = [&] { step.turn = turns++; };
            const Event first = waits ? opened : Event{};
            step.event = step.writes ? queue.submit(body, updates(data, step.range), after(first))
                                     : queue.submit(body, reads(data, step.range), after(first));
        }
        for (const Step& step : steps) EXPECT_TRUE(step.is_held || step.event.wait_for(std::chrono::minutes{1}));
        closed.store(0);
        queue.wait();
        for (const Step& step : steps) {
            for (const Step& earlier : std::span{std::as_const(steps).data(), &step})
                ASSERT_TRUE(!conflict(earlier, step) || earlier.turn < step.turn) << "seed " << seed;
        }
    }
}

class ManyPieces : public ::testing::TestWithParam<const char*> {
protected:
    static constexpr int count = 5000;

    Runtime runtime{GetParam()};
    Queue queue{runtime};
};

TEST_P(ManyPieces, RangesInAnyOrder) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937{3});
    Buffer<int> cells{runtime, count, 1};
    for (const Index cell : order) queue.dispatch(Grid{1}, AddOne{cell}, updates(cells, Range{cell, cell + 1}));
    EXPECT_THAT(test::values_of(cells), Each(2));
}

TEST_P(ManyPieces, AppendsToOneList) {
    AppendList<int> list{runtime};
    for (int value = 0; value < count; ++value) queue.dispatch(Grid{1}, PushOne{value}, appends(list));
    const HostAccess<const int> values = list.read();
    EXPECT_TRUE(std::ranges::equal(values.span(), std::views::iota(0, count)));
}

TEST_P(ManyPieces, SmallBuffers) {
    std::vector<Buffer<int>> buffers(count);
    for (Buffer<int>& buffer : buffers) buffer = {runtime, 64};
    for (int round = 0; round < 2; ++round) {
        for (Buffer<int>& buffer : buffers) queue.dispatch(Grid{64}, AddOne{0}, updates(buffer, each));
    }
    for (const Buffer<int>& buffer : buffers) ASSERT_THAT(test::values_of(buffer), Each(2));
}

TEST_P(ManyPieces, BuffersInOneGraph) {
    std::vector<Buffer<int>> buffers(count / 10);
    Graph graph{runtime};
    for (Buffer<int>& buffer : buffers) graph.dispatch(Grid{1}, AddOne{0}, updates(buffer = {runtime, 1}, each));
    for (int replay = 0; replay < 3; ++replay) queue.replay(graph);
    for (const Buffer<int>& buffer : buffers) ASSERT_EQ(buffer.read()[0], 3);
}

INSTANTIATE_TEST_SUITE_P(On, ManyPieces, ::testing::Values("cpu", "emulated", "emulated:capacity=16K"));

TEST(Limits, AListGivesWayToABufferThatNeedsItsRoom) {
    Runtime runtime{"emulated:capacity=16K"};
    Queue queue{runtime};
    AppendList<int> list{runtime};
    queue.dispatch(Grid{3000}, PushOne{7}, appends(list, at_most(1))).wait();
    Buffer<int> data{runtime, 3000, 0, Placement::mirrored};
    queue.dispatch(Grid{3000}, AddOne{0}, updates(data)).wait();
    const KernelStats stats = runtime.stats().front();
    ASSERT_THAT(stats.name, ::testing::HasSubstr("AddOne"));
    EXPECT_EQ(stats.devices[1].bytes_to_host, 3000 * sizeof(int)) << "the list went";
    EXPECT_EQ(stats.devices[1].bytes_to_device, 3000 * sizeof(int)) << "the buffer came";
    const HostAccess<const int> values = list.read();
    EXPECT_EQ(std::ranges::count(values.span(), 7), 3000);
}

TEST(Limits, AFootprintFunctionMayThrowAtAnyCall) {
    Runtime runtime{{.devices = "cpu,emulated", .policy = fixed_ratio({1, 1})}};
    Queue queue{runtime};
    std::atomic<int> calls_left{0};
    const auto footprint = [&calls_left](const Chunk& chunk) {
        if (calls_left-- == 0) throw std::out_of_range("no footprint");
        return chunk.slices;
    };
    int failures = 0;
    for (int call = 0; calls_left <= 0; ++call) {
        calls_left = call;
        Buffer<int> data{runtime, 100};
        try {
            queue.dispatch(Grid{100}, AddOne{0}, updates(data, footprint)).wait();
            EXPECT_THAT(test::values_of(data), Each(1));
        } catch (const std::exception& error) {
            EXPECT_THAT(error.what(), ::testing::HasSubstr("no footprint"));
            ++failures;
        }
    }
    EXPECT_GT(failures, 3);
}

}  // namespace
}  // namespace tandem
