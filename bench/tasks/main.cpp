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

void independent(benchmark::State& state) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const auto through_tandem = [&] {
        for (int task = 0; task < tasks; ++task) queue.submit([] {});
        queue.wait();
    };
    duel(state, 10, through_tandem, [&] {
        tbb::task_group group;
        for (int task = 0; task < tasks; ++task) group.run([] {});
        group.wait();
    });
}
BENCHMARK(independent)->Iterations(20);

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
    Feeders(Runtime& runtime, int threads, int total_tasks) : runs_(total_tasks), turn_(threads + 1) {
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
        for (turn_.arrive_and_wait(); !is_over_; turn_.arrive_and_wait()) {
            for (Index task = own.first; task < own.last; ++task) queue.submit([count = &runs_[task]] { ++*count; });
            queue.wait();
            turn_.arrive_and_wait();
        }
    }

    std::vector<int> runs_;
    std::barrier<> turn_;
    /// The barrier orders it.
    bool is_over_ = false;
    std::vector<std::jthread> threads_;
};

/// The peer is one thread with as many tasks in all.
void many_feeders(benchmark::State& state) {
    constexpr int threads = 32;
    Runtime runtime{"cpu"};
    Runtime other{"cpu"};
    Feeders many{runtime, threads, threads * tasks};
    Feeders one{other, 1, threads * tasks};
    const std::int64_t runs = duel(
        state, 3, [&] { many.run(); }, [&] { one.run(); });
    expect(state, many.each_task_ran(runs) && one.each_task_ran(runs));
}
BENCHMARK(many_feeders)->Iterations(8);

}  // namespace
}  // namespace tandem::bench
