#pragma once

// Other runtimes. Each function gives an empty one if its runtime was not there at build time.

#include <functional>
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

}  // namespace tandem::bench
