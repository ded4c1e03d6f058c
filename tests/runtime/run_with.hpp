#pragma once

// For the files that instantiate it, and so give kernels their GPU code.

#include "model_kernels.hpp"

namespace tandem::test {

template <int Dimensions, class Kernel, class... Accesses>
// NOLINTNEXTLINE(performance-unnecessary-value-param): all but a list are as cheap to copy.
Event run_with(const AnyOption& option, Queue& queue, Grid<Dimensions> grid, Kernel kernel, Accesses... accesses) {
    return queue.dispatch(grid, kernel, accesses..., option);
}

template <int Dimensions, class Kernel, class... Accesses>
GraphNodeOf<Kernel> record(const AnyOption& option, Graph& graph, Grid<Dimensions> grid, Kernel kernel,
                           Accesses... accesses) {
    return graph.dispatch(grid, kernel, accesses..., option);
}

}  // namespace tandem::test
