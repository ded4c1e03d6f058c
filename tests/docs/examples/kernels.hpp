#pragma once

// The examples of docs/reference/kernels.md that those of other pages use.

#include <tandem/tandem.hpp>

namespace kernel_examples {

using namespace tandem;

// Shows: Item, TANDEM_KERNEL
struct Scale {
    float factor;
    TANDEM_KERNEL void operator()(Item<1> i, View<float> x) const { x[i] *= factor; }
};

// Shows: Reducer, Sum
struct AddSquares {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, Reducer<float, Sum> total) const {
        total.add(x[i] * x[i]);
    }
};

// Shows: View
struct Blur {
    TANDEM_KERNEL void operator()(Item<2> at, View<const float> in, View<float> out) const {
        const Index x = at[0], y = at[1];
        out[at] = y == 0 || y == in.extent(1) - 1 ? in[at] : (in(x, y - 1) + in[at] + in(x, y + 1)) / 3;
    }
};

// Shows: Appender
struct FindNegative {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, Appender<Index> found) const {
        if (x[i] < 0) found.push(i);
    }
};

}  // namespace kernel_examples
