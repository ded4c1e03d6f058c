#include "solver.hpp"

#include <tandem/algorithms/reduce.hpp>
#include <tandem/tandem.hpp>

#include <utility>

namespace conjugate_gradient {

using namespace tandem;
using In = View<const double>;
using Out = View<double>;

/// Once the solution is exact, the steps that are left until the next check must change nothing.
TANDEM_INLINE double ratio(In numerator, In denominator) {
    return denominator[0] != 0 ? numerator[0] / denominator[0] : 0;
}

struct Start {
    TANDEM_KERNEL void operator()(Item<1> i, In b, Out x, Out residual, Out direction) const {
        x[i] = 0;
        residual[i] = direction[i] = b[i];
    }
};

struct Multiply {
    TANDEM_KERNEL void operator()(Item<1> row, View<const int> starts, View<const int> columns, In values, In direction,
                                  Out product, Reducer<double> curvature) const {
        double sum = 0;
        for (int entry = starts[row], end = starts[row[0] + 1]; entry < end; ++entry)
            sum += values[entry] * direction[columns[entry]];
        product[row] = sum;
        curvature.add(sum * direction[row]);
    }
};

struct Advance {
    TANDEM_KERNEL void operator()(Item<1> i, In norm, In curvature, In direction, In product, Out x, Out residual,
                                  Reducer<double> next_norm) const {
        const double length = ratio(norm, curvature);
        const double rest = residual[i] - length * product[i];
        x[i] += length * direction[i];
        residual[i] = rest;
        next_norm.add(rest * rest);
    }
};

struct Turn {
    TANDEM_KERNEL void operator()(Item<1> i, In next_norm, In norm, In residual, Out direction) const {
        direction[i] = residual[i] + ratio(next_norm, norm) * direction[i];
    }
};

int solve(Runtime& runtime, SparseMatrix& a, std::vector<double>& b, std::vector<double>& x) {
    const Index size = a.rows();
    x.resize(size);
    const auto starts = Buffer<int>::wrap(runtime, a.row_starts);
    const auto columns = Buffer<int>::wrap(runtime, a.columns);
    const auto values = Buffer<double>::wrap(runtime, a.values);
    const auto right = Buffer<double>::wrap(runtime, b);
    auto solution = Buffer<double>::wrap(runtime, x);  // Its destructor leaves the result in `x`.
    Buffer<double> residual{runtime, size}, direction{runtime, size}, product{runtime, size};
    // Squared norms of the residual, and direction . A direction. They stay on the device that computes them.
    Buffer<double> norm{runtime, 1}, next_norm{runtime, 1}, curvature{runtime, 1};

    // With these, a device that takes some rows is sent only their entries.
    const HostAccess<const int> row_starts = starts.read();
    const auto entries = [first = row_starts.data()](const Chunk& chunk) {
        return Range{first[chunk.slices.first], first[chunk.slices.last]};
    };
    const auto bounds = [](const Chunk& chunk) { return Range{chunk.slices.first, chunk.slices.last + 1}; };

    Queue queue{runtime};
    const Grid grid{size};
    queue.dispatch(grid, Start{}, reads(right, each), overwrites(solution, each), overwrites(residual, each),
                   overwrites(direction, each));
    transform_reduce(queue, right, right, norm, std::multiplies{});
    const double goal = tolerance * tolerance * norm.read()[0];
    for (int step = 1; step <= most_steps; ++step) {
        queue.dispatch(grid, Multiply{}, reads(starts, bounds), reads(columns, entries), reads(values, entries),
                       reads(direction), overwrites(product, each), reduces(curvature));
        queue.dispatch(grid, Advance{}, reads(norm), reads(curvature), reads(direction, each), reads(product, each),
                       updates(solution, each), updates(residual, each), reduces(next_norm));
        queue.dispatch(grid, Turn{}, reads(next_norm), reads(norm), reads(residual, each), updates(direction, each));
        std::swap(norm, next_norm);
        if (step % steps_per_check == 0 && norm.read()[0] <= goal) return step;
    }
    throw Error("conjugate gradients did not converge: is the matrix symmetric and positive definite?");
}

}  // namespace conjugate_gradient
