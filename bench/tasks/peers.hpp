#pragma once

// Other runtimes. Each function gives an empty one if its runtime was not there at build time.

#include <array>
#include <functional>
#include <random>
#include <vector>

namespace tandem::bench {

/// Submits `tasks` tasks that each increment `counter`, in an order inferred from that access, and waits.
using Chain = std::function<void(int tasks)>;

Chain make_openmp_chain(long& counter, int threads);
Chain make_starpu_chain(long& counter, int threads);

/// A square of cells, each of which follows its left and upper neighbours.
struct Wavefront {
    void compute(int cell) {
        // Unsigned, so that it may wrap.
        unsigned value =
            1 + (cell % side > 0 ? values[cell - 1] : 0) + (cell >= side ? values[cell - side] : values[cell]);
        for (int step = 0; step < steps; ++step) value = value * value + 3;
        values[cell] = value;
    }

    int side;
    /// Extra work in each cell, of about a nanosecond each.
    int steps;
    std::vector<unsigned> values = std::vector<unsigned>(static_cast<std::size_t>(side) * side);
};

/// Replays the whole of it, and waits.
std::function<void()> make_taskflow_replay(Wavefront& wavefront, int threads);

/// Tasks that each read two cells and update a third, picked at random.
struct RandomGraph {
    struct alignas(64) Cell {
        unsigned value = 1;
    };

    RandomGraph(int cell_count, int task_count) : cells(cell_count), tasks(task_count) {
        std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): every run has the same graph.
        for (auto& [a, b, c] : tasks) {
            do {
                for (int* cell : {&a, &b, &c}) *cell = static_cast<int>(random() % cells.size());
            } while (a == b || a == c || b == c);
        }
    }

    static void mix(unsigned a, unsigned b, unsigned& c) { c = c * 31 + a + 2 * b; }

    std::vector<Cell> cells;
    std::vector<std::array<int, 3>> tasks;
};

/// Finds the edges from the accesses, builds oneTBB's flow graph, and runs it.
void run_in_flow_graph(RandomGraph& graph);

/// One of the task graphs of Task Bench (Slaughter and others, 2020): a row of points, each of which has a task in
/// every time step that needs the results of some points of the step before.
struct Pattern {
    enum class Kind { stencil, fft, tree };

    /// The results of so many steps have memory of their own.
    static constexpr int fields = 5;

    struct Inputs {
        int count = 0;
        std::array<int, 3> cells = {};
    };

    int width_at(int step) const;
    int cell_of(int step, int point) const { return step % fields * width + point; }
    Inputs inputs_of(int step, int point) const;
    /// The task: so many rounds of arithmetic, and a result that depends on its inputs' sum.
    unsigned compute(unsigned input) const;

    Kind kind;
    int width;
    int steps;
    int rounds = 0;
};

/// These run all of it on `cells`, which has one for each field and point, with the edges inferred from the accesses.
using PatternRunner = std::function<void(const Pattern&, std::vector<RandomGraph::Cell>& cells)>;
PatternRunner make_openmp_runner(int threads);
void run_pattern_in_flow_graph(const Pattern& pattern, std::vector<RandomGraph::Cell>& cells);

}  // namespace tandem::bench
