#include "contract.hpp"
#include "model_kernels.hpp"

#include <atomic>

namespace tandem::test {
namespace {

void scramble(const std::vector<int>& in, std::vector<int>& out, int factor, Index count) {
    for (Index i = 0; i < count; ++i) out[i] = (in[i] * factor + 1) % 1009;
}

TEST_P(Contract, RandomGraphsGiveTheResultsOfRunningInOrderInEveryReplay) {
    constexpr Index size = 700;
    constexpr int buffer_count = 5;
    struct Step {
        int from, to, factor;
        Index count;
        std::optional<GraphNodeOf<Scramble>> kernel;
    };
    const DeviceId last_device = runtime().devices().back().id;
    for (unsigned seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random{seed};
        std::vector<std::vector<int>> expected;
        std::vector<Buffer<int>> buffers;
        buffers.reserve(buffer_count);
        for (int buffer = 0; buffer < buffer_count; ++buffer)
            buffers.emplace_back(runtime(), expected.emplace_back(counting(size, buffer)));

        Graph graph{runtime()};
        std::vector<Step> steps;
        for (unsigned kind = 0; steps.size() < 24; kind = random() % 4 == 0 ? random() % 3 : kind) {
            Step& step = steps.emplace_back(Step{static_cast<int>(random() % buffer_count),
                                                 static_cast<int>(random() % buffer_count),
                                                 static_cast<int>(random() % 50),
                                                 random() % 2 == 0 ? size : static_cast<Index>(1 + random() % size),
                                                 {}});
            const auto on_host = [step](View<const int> in, View<int> out) {
                for (Index i = 0; i < step.count; ++i) Scramble{step.factor}({i}, in, out);
            };
            if (kind == 2) {
                graph.submit(on_host, reads(buffers[step.from]), writes(buffers[step.to], Range{0, step.count}));
            } else {
                step.kernel =
                    record(kind == 0 ? AnyOption{on({last_device})} : AnyOption{}, graph, Grid{step.count},
                           Scramble{step.factor}, reads(buffers[step.from], each), writes(buffers[step.to], each));
            }
        }
        for (int replay = 0; replay < 5; ++replay) {
            queue().replay(graph);
            for (const Step& step : steps) scramble(expected[step.from], expected[step.to], step.factor, step.count);
            if (Step& step = steps[random() % steps.size()]; step.kernel) graph.set(*step.kernel, {++step.factor});
            const int one = steps[0].to;
            const auto other = static_cast<int>(random() % buffer_count);
            graph.swap_buffers(buffers[one], buffers[other]);
            for (Step& step : steps) {
                for (int* buffer : {&step.from, &step.to})
                    *buffer = *buffer == one ? other : *buffer == other ? one : *buffer;
            }
        }
        for (int buffer = 0; buffer < buffer_count; ++buffer) ASSERT_EQ(values_of(buffers[buffer]), expected[buffer]);
    }
}

TEST_P(Contract, GraphsReduceAppendAndOutliveTheirHandles) {
    const DeviceId last_device = runtime().devices().back().id;
    Buffer<int> data{runtime(), 20, 1};
    AppendList<int> list{runtime()};
    Event last;
    {
        Buffer<int> total{runtime(), 1};
        Graph graph{runtime()};
        record(on({last_device}), graph, Grid{20}, SumInts{}, reads(data, each), reduces(total));
        record(on({last_device}), graph, Grid{20}, AddFirst{}, reads(total), updates(data, each));
        graph.clear(list);
        record({}, graph, Grid{20}, SelectMultiples{1}, reads(data, each), appends(list));
        for (int replay = 0; replay < 3; ++replay) last = queue().replay(graph);
    }
    last.wait();
    EXPECT_EQ(values_of(list), std::vector(20, 21 * 21 * 21));
}

TEST_P(Contract, GraphsAreBuiltAndChangedOnThreadsThatHaveNeverUsedTheDevice) {
    const DeviceId last_device = runtime().devices().back().id;
    Buffer<int> data{runtime(), 20, 1};
    Buffer<int> between{runtime(), 20};
    Graph graph{runtime()};
    const auto first =
        record(on({last_device}), graph, Grid{20}, Scramble{1}, reads(data, each), writes(between, each));
    record(on({last_device}), graph, Grid{20}, Scramble{1}, reads(between, each), writes(data, each));
    for (const int factor : {2, 3, 4}) {
        graph.set(first, {factor});
        std::jthread{[&] { queue().replay(graph).wait(); }}.join();
    }
    EXPECT_EQ(values_of(data), std::vector(20, ((1 * 2 + 2) * 3 + 2) * 4 + 2));
}

class Graphs : public ::testing::Test {
protected:
    Runtime runtime{"cpu,emulated"};
    Queue queue{runtime};
    Graph graph{runtime};
};

TEST_F(Graphs, RunAWavefrontInOrderHoweverItIsShared) {
    constexpr int side = 24;
    std::vector<int> rounds(side * side);
    std::atomic<int> out_of_order{0};
    std::vector<GraphNode> nodes;
    for (int at = 0; at < side * side; ++at) {
        std::vector<GraphNode> before;
        if (at % side > 0) before.push_back(nodes[at - 1]);
        if (at >= side) before.push_back(nodes[at - side]);
        const auto step = [&, at] {
            const int round = ++rounds[at];
            if ((at % side > 0 && rounds[at - 1] != round) || (at >= side && rounds[at - side] != round))
                ++out_of_order;
        };
        nodes.push_back(graph.submit(step, after(before)));
    }
    for (int replay = 0; replay < 300; ++replay) queue.replay(graph);
    queue.wait();
    EXPECT_EQ(out_of_order, 0);
    EXPECT_EQ(rounds, std::vector(side * side, 300));
}

TEST_F(Graphs, SkipWhatFollowsAFailedNodeAndRunWholeAgain) {
    bool fails = true;
    std::atomic<int> followed{0};
    std::atomic<int> apart{0};
    const GraphNode first = graph.submit([&] {
        if (fails) throw std::out_of_range("too far");
    });
    const GraphNode second = graph.submit([&] { ++followed; }, after(first));
    graph.submit([&] { ++apart; });
    graph.dispatch(
        Grid{1}, [&](Item<1>) { ++followed; }, after(second));
    EXPECT_THROW(queue.replay(graph).wait(), std::out_of_range);
    EXPECT_EQ(followed, 0);
    EXPECT_EQ(apart, 1);
    fails = false;
    queue.replay(graph).wait();
    EXPECT_EQ(followed, 2);
    EXPECT_EQ(apart, 2);
}

TEST_F(Graphs, StartAfterEventsCanBeCancelledAndGrow) {
    std::atomic<int> ran{0};
    EXPECT_TRUE(queue.replay(graph).wait_for(std::chrono::seconds{60}));
    graph.submit([&] { ++ran; });
    graph.submit([&] { ++ran; });
    graph.dispatch(Grid{1}, [&](Item<1>) { ++ran; });

    Queue other{runtime};
    Signal gate{1};
    const Event opened[] = {other.barrier_and({gate})};
    const Event cancelled = queue.replay(graph, opened);
    const Event kept = queue.replay(graph, opened);
    EXPECT_TRUE(cancelled.cancel());
    EXPECT_EQ(ran, 0);
    gate.store(0);
    EXPECT_THROW(cancelled.wait(), Cancelled);
    kept.wait();
    EXPECT_EQ(ran, 3);

    graph.submit([&] { ran += 10; });
    queue.replay(graph).wait();
    EXPECT_EQ(ran, 16);
}

TEST_F(Graphs, RefuseWhatTheyCannotReplay) {
    const auto nothing = [] {};
    Signal signal;
    EXPECT_THROW_SAYING(graph.submit(nothing, after(Event{})), UsageError, "cannot start after an event");
    EXPECT_THROW_SAYING(graph.submit(nothing, barrier_bit()), UsageError, "barrier bit");
    EXPECT_THROW_SAYING(graph.submit(nothing, decrements(signal)), UsageError, "signal");
    Graph other{runtime};
    const auto foreign = other.submit(nothing);
    EXPECT_THROW_SAYING(graph.submit(nothing, after(foreign)), UsageError, "not one of the graph's");
    EXPECT_THROW_SAYING(queue.submit(nothing, after(foreign)), UsageError, "only a task in a graph");

    const Buffer<int> small{runtime, 1};
    const Buffer<int> large{runtime, 2};
    EXPECT_THROW_SAYING(graph.swap_buffers(small, small), UsageError, "neither");
    EXPECT_THROW_SAYING(graph.swap_buffers(small, large), UsageError, "same shape");
    Runtime elsewhere{"cpu"};
    EXPECT_THROW_SAYING(Queue{elsewhere}.replay(graph), UsageError, "another runtime");
}

TEST_F(Graphs, DrawThemselvesWithNamesAsText) {
    Buffer<int> data{runtime, 4};
    graph.submit([] {}, writes(data), named("a \"b\" \\N &lt;\n\xff"));
    record(on({1}), graph, Grid{4}, Scramble{1}, reads(data, each), writes(data, each));
    record(on({1}), graph, Grid{4}, Scramble{2}, reads(data, each), writes(data, each));
    EXPECT_EQ(graph.to_dot(), R"(digraph {
  n0 [label="a \"b\" \\N &amp;lt; �"];
  subgraph cluster_1 {
    label="emulated0";
    n1 [label="tandem::test::Scramble", shape=box];
    n2 [label="tandem::test::Scramble", shape=box];
  }
  n0 -> n1;
  n1 -> n2;
}
)");
}

}  // namespace
}  // namespace tandem::test
