// Task Bench's measure of overhead. The tasks of a graph are made smaller and smaller. *Efficiency* is the rate of
// arithmetic over the best that any runtime reaches, and *granularity* is the time, times the cores, over the tasks.
// METG(50%) is the least granularity at which the efficiency is still 50%.

#include "../duel.hpp"
#include "peers.hpp"

#include <tandem/tandem.hpp>

#include <bit>
#include <cmath>
#include <thread>

namespace tandem::bench {

int Pattern::width_at(int step) const {
    return kind == Kind::tree && step < 30 ? std::min(width, 1 << step) : width;
}

Pattern::Inputs Pattern::inputs_of(int step, int point) const {
    if (step == 0) return {};
    if (kind == Kind::tree) return {1, {cell_of(step - 1, point / 2)}};
    const int levels = std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(width - 1))), 1);
    const int distance = kind == Kind::fft ? 1 << (step - 1) % levels : 1;
    Inputs inputs;
    for (const int other : {point - distance, point, point + distance}) {
        if (other >= 0 && other < width) inputs.cells[inputs.count++] = cell_of(step - 1, other);
    }
    return inputs;
}

unsigned Pattern::compute(unsigned input) const {
    for (int round = 0; round <= rounds; ++round) input = input * input + 3;
    return input;
}

namespace {

using Cells = std::vector<RandomGraph::Cell>;

void run_in_tandem(const Pattern& pattern, Queue& queue, std::vector<Buffer<unsigned>>& cells) {
    const auto task = [&pattern](View<unsigned> output, std::same_as<View<const unsigned>> auto... inputs) {
        output[0] = pattern.compute((inputs[0] + ... + 0U));
    };
    for (int step = 0; step < pattern.steps; ++step) {
        for (int point = 0; point < pattern.width_at(step); ++point) {
            const auto [count, in] = pattern.inputs_of(step, point);
            const auto output = overwrites(cells[pattern.cell_of(step, point)]);
            switch (count) {
                case 0: queue.submit(task, output); break;
                case 1: queue.submit(task, output, reads(cells[in[0]])); break;
                case 2: queue.submit(task, output, reads(cells[in[0]]), reads(cells[in[1]])); break;
                default: queue.submit(task, output, reads(cells[in[0]]), reads(cells[in[1]]), reads(cells[in[2]]));
            }
        }
    }
    queue.wait();
}

/// One runtime's mean times, from the largest tasks down.
struct Curve {
    struct Point {
        double granularity_us;
        double rounds_per_us;
    };

    /// Between the two points that it lies between, on a logarithmic scale.
    double metg(double peak) const {
        const auto below =
            std::ranges::find_if(points, [&](const Point& point) { return point.rounds_per_us < peak / 2; });
        if (below == points.begin()) return HUGE_VAL;
        const Point& above = below[-1];
        if (below == points.end()) return above.granularity_us;
        const double part = (above.rounds_per_us - peak / 2) / (above.rounds_per_us - below->rounds_per_us);
        return above.granularity_us * std::pow(below->granularity_us / above.granularity_us, part);
    }

    std::string name;
    std::function<void()> run;
    std::vector<Point> points = {};
};

void task_bench(benchmark::State& state, Pattern::Kind kind) {
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const int cores = runtime.devices().front().compute_units;
    Pattern pattern{kind, cores, 500};
    std::vector<Buffer<unsigned>> ours(Pattern::fields * cores);
    for (Buffer<unsigned>& cell : ours) cell = {runtime, 1, 1U};
    Cells of_flow_graph(ours.size());
    Cells of_openmp(ours.size());
    std::vector<Curve> curves{{"tandem", [&] { run_in_tandem(pattern, queue, ours); }},
                              {"flow_graph", [&] { run_pattern_in_flow_graph(pattern, of_flow_graph); }}};
    if (const PatternRunner openmp = make_openmp_runner(cores))
        curves.push_back({"openmp", [&, openmp] { openmp(pattern, of_openmp); }});
    int tasks = 0;
    for (int step = 0; step < pattern.steps; ++step) tasks += pattern.width_at(step);

    double peak = 0;
    while (state.KeepRunning()) {
        for (pattern.rounds = 1 << 17; pattern.rounds >= 32; pattern.rounds /= 2) {
            for (Curve& curve : curves) {
                std::this_thread::sleep_for(
                    std::chrono::milliseconds{20});  // The threads of the last runtime go to sleep.
                Samples samples;
                samples.take(pattern.rounds > 1 << 14 ? 2 : 8, curve.run);
                curve.points.push_back({samples.mean() * cores / tasks, 1.0 * pattern.rounds * tasks / samples.mean()});
                peak = std::max(peak, curve.points.back().rounds_per_us);
            }
            const auto is_same = [](const Buffer<unsigned>& cell, const RandomGraph::Cell& other) {
                return cell.read()[0] == other.value;
            };
            expect(state, std::ranges::equal(ours, of_flow_graph, is_same) &&
                              (curves.size() < 3 || std::ranges::equal(ours, of_openmp, is_same)));
        }
    }
    for (const Curve& curve : curves) state.counters[curve.name + "_metg_us"] = curve.metg(peak);
}
BENCHMARK_CAPTURE(task_bench, stencil, Pattern::Kind::stencil)->Iterations(1);
BENCHMARK_CAPTURE(task_bench, fft, Pattern::Kind::fft)->Iterations(1);
BENCHMARK_CAPTURE(task_bench, tree, Pattern::Kind::tree)->Iterations(1);

}  // namespace
}  // namespace tandem::bench
