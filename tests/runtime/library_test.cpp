// Library tasks, lists of accesses, and coroutines.

#include "contract.hpp"
#include "region_kernels.hpp"

#include <support/devices.hpp>

#include <coroutine>
#include <set>

namespace tandem::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST_P(Contract, AKernelTakesListsOfAnyLength) {
    for (const int count : {0, 1, 70}) {
        std::vector<Buffer<int>> copies;
        AccessList<const int> terms;
        AccessList<int> targets;
        for (int number = 1; number <= count; ++number) {
            terms.add(reads(Buffer<int>{runtime(), 60, number}, each));
            if (number % 30 == 1) targets.add(overwrites(copies.emplace_back(runtime(), 60), each));
        }
        Buffer<int> sum{runtime(), 60, 1};
        run(queue(), Grid{60}, AddAll{}, terms, updates(sum, each), targets);
        EXPECT_THAT(values_of(sum), Each(1 + count * (count + 1) / 2));
        for (const Buffer<int>& copy : copies) EXPECT_EQ(values_of(copy), values_of(sum));
    }
}

TEST(AccessLists, OrderAHostTaskBehindThousandsOfInputs) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> cells{runtime, 5000};
    AccessList<const int> inputs;
    for (Index cell = 0; cell < cells.size(); cell += 2) {
        queue.submit([](View<int> one) { *one.begin() = 1; }, overwrites(cells, Range{cell, cell + 1}));
        inputs.add(reads(cells, Range{cell, cell + 1}));
    }
    int sum = 0;
    const auto add_up = [&](ViewList<const int> views) {
        for (Index number = 0; number < views.size(); ++number) sum += *views[number].begin();
    };
    queue.submit(add_up, inputs).wait();
    EXPECT_EQ(sum, 2500);
    EXPECT_THROW_SAYING(queue.submit([](ViewList<const int> views) { views[2500]; }, inputs).wait(), Error,
                        "no view 2500 in a list of 2500");
}

struct Negate {
    void cpu(View<int> tile, Reducer<int> count) const {
        for (Index y = 0; y < tile.box()[1].size(); ++y) {
            for (int& value : std::span{tile.data() + y * tile.pitch(), static_cast<std::size_t>(tile.box()[0].size())})
                value = -value;
        }
        count.add(static_cast<int>(tile.box().size()));
    }
};

TEST(LibraryTasks, RunOnAnyDeviceThatHasABodyAndInGraphs) {
    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    Buffer<int> matrix{runtime, {3, 3}, 1};
    Buffer<int> count{runtime, 1};
    EXPECT_EQ(
        queue.submit(Negate{}, updates(matrix, Box{{1, 0}, {3, 2}}), reduces(count), on({1})).chunks().at(0).device, 1);
    EXPECT_EQ(count.read()[0], 4);
    Graph graph{runtime};
    graph.submit(Negate{}, updates(matrix, Box{{2, 1}, {3, 3}}), reduces(count));
    queue.replay(graph);
    EXPECT_THAT(values_of(matrix), ElementsAre(1, -1, -1, 1, -1, 1, 1, 1, -1));
    EXPECT_EQ(count.read()[0], 2);
}

TEST(LibraryTasks, FailWithoutADeviceForTheirBody) {
    struct OnlyOnGpu {
        void native(const NativeStream& /*stream*/) const {}
    };
    Runtime runtime{"cpu"};
    EXPECT_THROW_SAYING(Queue{runtime}.submit(OnlyOnGpu{}).wait(), Error, "no device can run");
}

TEST(LibraryTasks, OnAGpuUseSeveralStreamsAndAHandleForEach) {
    SKIP_WITHOUT_DEVICES("gpu0");
    static int handles = 0;
    struct Handle {
        explicit Handle(const NativeStream& of) : stream(of.handle<void*>()) { ++handles; }
        ~Handle() { --handles; }
        Handle(const Handle&) = delete;
        Handle& operator=(const Handle&) = delete;

        void* stream;
    };
    std::set<void*> streams;
    {
        Runtime runtime{"gpu0"};
        Queue queue{runtime};
        Signal closed{1};
        const LibraryTask task{[] { FAIL() << "it ran on the CPU"; },
                               [&](const NativeStream& stream) {
                                   EXPECT_EQ(stream.kept<Handle>().stream, stream.handle<void*>());
                                   streams.insert(stream.handle<void*>());
                               }};
        queue.barrier_and({closed});
        for (int number = 0; number < 50; ++number) queue.submit(task);
        closed.store(0);
        queue.wait();
        EXPECT_GT(streams.size(), 1);
        EXPECT_EQ(handles, streams.size());
    }
    EXPECT_EQ(handles, 0);
}

/// The least that a coroutine needs.
struct Detached {
    struct promise_type {  // NOLINT(readability-identifier-naming): the standard's name.
        static Detached get_return_object() { return {}; }
        static std::suspend_never initial_suspend() { return {}; }
        static std::suspend_never final_suspend() noexcept { return {}; }
        static void return_void() {}
        static void unhandled_exception() { std::terminate(); }
    };
};

Detached await_in_turn(Queue& queue, Event first, std::vector<std::string>& log, Signal& done) {
    co_await first;
    log.emplace_back("first");
    co_await Event{};
    try {
        co_await queue.submit([] { throw Error("second"); });
    } catch (const Error& error) {
        log.emplace_back(error.what());
    }
    done.store(0);
}

TEST(Coroutines, GoOnOnceAnEventHasEndedAndGetItsFailure) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Signal closed{1};
    Signal done{1};
    std::vector<std::string> log;
    await_in_turn(queue, queue.barrier_and({closed}), log, done);
    EXPECT_TRUE(log.empty());
    closed.store(0);
    done.wait(Condition::equal, 0);
    EXPECT_THAT(log, ElementsAre("first", "second"));
}

}  // namespace
}  // namespace tandem::test
