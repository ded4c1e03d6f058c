#pragma once

// Kernels that strain their footprints, or break them. footprint_kernels.cpp gives them GPU code.

#include "model_kernels.hpp"

namespace tandem::test {

/// Elements of one parity follow from their neighbours, in place. A host thread takes its time over each, so that an
/// accelerator's copies have to wait for it.
struct Sweep {
    int parity = 0;
    int delay = 0;

    TANDEM_KERNEL static int next(int left, int own, int right) { return (3 * left + own + 5 * right + 1) % 10007; }

    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<int> out) const {
        if (i[0] % 2 != parity || i[0] == 0 || i[0] == in.size() - 1) return;
        for (int round = 0; round < delay; ++round) asm volatile("");
        out[i] = next(in[i[0] - 1], out[i], in[i[0] + 1]);
    }
};

/// Sets one element in `step`.
struct SetSome {
    int step;
    int value;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> out) const {
        if (i[0] % step == 0) out[i] = value;
    }
};

/// Counts the items, in bins of `width`.
struct Tally {
    Index width;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> bins) const { atomic_add(bins[i[0] / width], 1); }

    auto footprint() const {
        return [width = width](const Chunk& chunk) {
            return Range{chunk.slices.first / width, divide_up(chunk.slices.last, width)};
        };
    }
};

/// `out[to + i] = in[from + i] + 1`, where `from + i` is within the input.
struct Move {
    Index from = 0;
    Index to = 0;
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<int> out) const {
        if (const Index source = from + i[0]; source >= 0 && source < in.size()) out[to + i[0]] = in[source] + 1;
    }
};

/// `each`, so many elements further on.
inline auto each_from(Index first) {
    return [first](const Chunk& chunk) { return Range{chunk.slices.first + first, chunk.slices.last + first}; };
}

/// These three look at the next row or element, away from a border.
struct FromRowBelow {
    TANDEM_KERNEL void operator()(Item<2> at, View<const int> in, View<int> out) const {
        if (at[0] >= 2 && at[1] >= 2 && at[1] < in.extent(1) - 2) out[at] = in(at[0], at[1] + 1);
    }
};

struct FromNextByGroup {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> in, View<int> out) const {
        group.for_each_item([&](Item<1> i) { out[i] = i[0] + 1 < in.size() ? in[i[0] + 1] : 0; });
    }
};

struct SumOfNext {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, Reducer<int> sum) const {
        if (i[0] + 1 < in.size()) sum.add(in[i[0] + 1]);
    }
};

/// A product comes before the last load, where a check could keep it from being fused with the sum.
struct MultiplyAdd {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, View<float> out) const {
        const float product = x[i] * 1.1F;
        out[i] = product + out[i];
    }
};

/// Breaks a promise of `at_most(1)`, and sets its own elements.
struct SetAndOverflow {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> out, Appender<int> list) const {
        out[i] = 1;
        list.push(0);
        list.push(1);
    }
};

}  // namespace tandem::test
