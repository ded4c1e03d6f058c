// What a host task costs, beside other runtimes. Each uses all the cores that the process may.

#include "../duel.hpp"
#include "peers.hpp"

#include <tandem/tandem.hpp>

#include <oneapi/tbb/task_group.h>

#include <barrier>
#include <thread>

namespace tandem::bench {
namespace {

constexpr int tasks = 10'000;

int threads_of(const Runtime& runtime) {
    return runtime.devices().front().compute_units;
}

enum class Extra { none, name, priority, shared_read, own_update };

void independent(benchmark::State& state, Extra extra) {
    Runtime runtime{"cpu"};
    Queue queue{runtime, {.priority = extra == Extra::priority ? Priority::high : Priority::normal}};
    std::vector<Buffer<int>> buffers(extra == Extra::own_update ? tasks : 1);
    for (Buffer<int>& buffer : buffers) buffer = {runtime, 1};
    const auto through_tandem = [&] {
        for (int task = 0; task < tasks; ++task) {
            switch (extra) {
                case Extra::none:
                case Extra::priority: queue.submit([] {}); break;
                case Extra::name: queue.submit([] {}, named("a task with a name")); break;
                case Extra::shared_read: queue.submit([](View<const int>) {}, reads(buffers[0])); break;
                case Extra::own_update: queue.submit([](View<int>) {}, updates(buffers[task])); break;
            }
        }
        queue.wait();
    };
    duel(state, 10, through_tandem, [&] {
        tbb::task_group group;
        for (int task = 0; task < tasks; ++task) group.run([] {});
        group.wait();
    });
}
BENCHMARK_CAPTURE(independent, bare, Extra::none)->Iterations(10);
BENCHMARK_CAPTURE(independent, named, Extra::name)->Iterations(10);
BENCHMARK_CAPTURE(independent, high_priority, Extra::priority)->Iterations(10);
BENCHMARK_CAPTURE(independent, reading_one_buffer, Extra::shared_read)->Iterations(10);
BENCHMARK_CAPTURE(independent, updating_a_buffer_each, Extra::own_update)->Iterations(10);

void random_graph(benchmark::State& state) {
    RandomGraph graph{256, 50'000};
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    std::vector<Buffer<unsigned>> cells;
    cells.reserve(graph.cells.size());
    for (const RandomGraph::Cell& cell : graph.cells) cells.emplace_back(runtime, 1, cell.value);
    const auto through_tandem = [&] {
        const auto mix = [](View<const unsigned> a, View<const unsigned> b, View<unsigned> c) {
            RandomGraph::mix(a[0], b[0], c[0]);
        };
        for (const auto& [a, b, c] : graph.tasks)
            queue.submit(mix, reads(cells[a]), reads(cells[b]), updates(cells[c]));
        queue.wait();
    };
    duel(state, 3, through_tandem, [&] { run_in_flow_graph(graph); });
    expect(state, std::ranges::equal(cells, graph.cells, [](const auto& ours, const auto& theirs) {
               return ours.read()[0] == theirs.value;
           }));
}
BENCHMARK(random_graph)->Iterations(8);

void chain(benchmark::State& state, Chain (*make_peer)(long&, int)) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<long> ours{runtime, 1};
    long theirs = 0;
    const Chain peer = make_peer(theirs, threads_of(runtime));
    if (!peer) return state.SkipWithError("the peer is not installed");
    const auto through_tandem = [&] {
        for (int task = 0; task < tasks; ++task) queue.submit([](View<long> counter) { ++counter[0]; }, updates(ours));
        queue.wait();
    };
    const std::int64_t runs = duel(state, 10, through_tandem, [&] { peer(tasks); });
    expect(state, ours.read()[0] == runs * tasks && theirs == runs * tasks);
}
BENCHMARK_CAPTURE(chain, openmp, make_openmp_chain)->Iterations(5);
BENCHMARK_CAPTURE(chain, starpu, make_starpu_chain)->Iterations(3);

void wavefront(benchmark::State& state) {
    constexpr int side = 256;
    Wavefront ours{side, static_cast<int>(state.range(0))};
    Wavefront theirs = ours;
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const std::function<void()> peer = make_taskflow_replay(theirs, threads_of(runtime));
    if (!peer) return state.SkipWithError("the peer is not installed");
    Graph graph{runtime};
    std::vector<GraphNode> nodes;
    for (int cell = 0; cell < side * side; ++cell) {
        std::vector<GraphNode> before;
        if (cell % side > 0) before.push_back(nodes[cell - 1]);
        if (cell >= side) before.push_back(nodes[cell - side]);
        nodes.push_back(graph.submit([&ours, cell] { ours.compute(cell); }, after(before)));
    }
    duel(
        state, 5, [&] { queue.replay(graph).wait(); }, peer);
    expect(state, ours.values == theirs.values);
}
BENCHMARK(wavefront)->ArgName("steps")->Arg(0)->Arg(1000)->Iterations(5);

/// Threads that each feed a queue of their own, and wait for it.
class Feeders {
public:
    /// With `has_buffers`, each task updates one of 64 buffers of its thread.
    Feeders(Runtime& runtime, int threads, int total_tasks, bool has_buffers)
        : runs_(total_tasks), has_buffers_(has_buffers), turn_(threads + 1) {
        for (int thread = 0; thread < threads; ++thread) {
            const Range own = Range{thread, thread + 1}.scaled(total_tasks / threads);
            threads_.emplace_back([this, &runtime, own] { feed(runtime, own); });
        }
    }

    ~Feeders() {
        is_over_ = true;
        turn_.arrive_and_wait();
    }

    void run() {
        turn_.arrive_and_wait();
        turn_.arrive_and_wait();
    }

    bool each_task_ran(std::int64_t times) const { return std::ranges::count(runs_, times) == std::ssize(runs_); }

private:
    void feed(Runtime& runtime, Range own) {
        Queue queue{runtime};
        std::vector<Buffer<int>> buffers(64);
        for (Buffer<int>& buffer : buffers) buffer = {runtime, 1};
        for (turn_.arrive_and_wait(); !is_over_; turn_.arrive_and_wait()) {
            for (Index task = own.first; task < own.last; ++task) {
                const auto count = [runs = &runs_[task]] { ++*runs; };
                has_buffers_ ? queue.submit(count, updates(buffers[task % buffers.size()])) : queue.submit(count);
            }
            queue.wait();
            turn_.arrive_and_wait();
        }
    }

    std::vector<int> runs_;
    bool has_buffers_;
    std::barrier<> turn_;
    /// The barrier orders it.
    bool is_over_ = false;
    std::vector<std::jthread> threads_;
};

/// The peer is one thread with as many tasks in all.
void feeders(benchmark::State& state, int threads, bool has_buffers) {
    Runtime runtime{"cpu"};
    Runtime other{"cpu"};
    Feeders many{runtime, threads, 32 * tasks, has_buffers};
    Feeders one{other, 1, 32 * tasks, has_buffers};
    const std::int64_t runs = duel(
        state, 3, [&] { many.run(); }, [&] { one.run(); });
    expect(state, many.each_task_ran(runs) && one.each_task_ran(runs));
}
BENCHMARK_CAPTURE(feeders, 32_bare, 32, false)->Iterations(5);
BENCHMARK_CAPTURE(feeders, 8_with_buffers, 8, true)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
