#pragma once

// The kernels for reductions, work lists, graphs and resident queues. model_kernels.cpp gives them GPU code.

#include "kernels.hpp"

namespace tandem::test {

template <class T, class Operation = Sum>
using Total = Access<Reducer<T, Operation>>;

struct CountItems {
    TANDEM_KERNEL void operator()(Item<1> /*any*/, Reducer<Index> count) const { count.add(1); }
};

struct SumFloats {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, Reducer<float> sum) const { sum.add(x[i] * x[i]); }
};

struct Extremes {
    TANDEM_KERNEL void operator()(Item<2> at, View<const int> in, Reducer<int, Minimum> least, Reducer<Index> sum,
                                  Reducer<int, Maximum> most) const {
        least.add(in[at]);
        sum.add(in[at]);
        most.add(in[at]);
    }
};

struct Located {
    int value;
    Index index;
};

/// The greatest remainder, and of equal ones the first.
struct ByRemainder {
    int divisor;
    TANDEM_KERNEL Located operator()(const Located& one, const Located& other) const {
        const int difference = one.value % divisor - other.value % divisor;
        return difference > 0 || (difference == 0 && one.index < other.index) ? one : other;
    }
};

struct LocateByGroup {
    TANDEM_KERNEL void operator()(Group<3>& group, View<const int> in, Reducer<Located, ByRemainder> best) const {
        group.for_each_item([&](Item<3> at) { best.add({in[at], &in[at] - in.data() + in.window().first}); });
    }
};

struct SumInts {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, Reducer<int> sum) const { sum.add(in[i]); }
};

struct AddFirst {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> first, View<int> out) const { out[i] += first[0]; }
};

/// `out = (in * factor + 1) mod 1009`, which tells any two orders apart.
struct Scramble {
    int factor;
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<int> out) const {
        out[i] = (in[i] * factor + 1) % 1009;
    }
};

/// Too large for the part of a resident packet that arrives first.
struct AddTable {
    int table[200];
    TANDEM_KERNEL void operator()(Item<2> at, View<int> out) const { out[at] += table[at[0] % 200]; }
};

/// Reverses each workgroup's elements, through scratch memory.
struct ReverseGroups {
    TANDEM_KERNEL void operator()(Group<1>& group, View<int> data) const {
        int* copy = group.scratch<int>(group.size());
        group.for_each_item([&](GroupItem<1> item) { copy[item.rank()] = data[item]; });
        group.for_each_item([&](GroupItem<1> item) { data[item] = copy[group.size() - 1 - item.rank()]; });
    }
};

/// Cuts a range into `parts` until it has one element, and visits that.
struct Subdivide {
    int parts;
    TANDEM_KERNEL void operator()(const Range& range, Appender<Range> more, View<int> visits,
                                  Reducer<Index> calls) const {
        calls.add(1);
        if (range.size() == 1) ++visits[range.first];
        const Index step = divide_up(range.size(), parts);
        for (Index first = range.first; range.size() > 1 && first < range.last; first += step)
            more.push(Range{first, first + step}.intersection(range));
    }
};

/// Adds 1 to all of a range, and then goes on with its halves down to 100 elements.
struct DeepenByGroup {
    TANDEM_KERNEL void operator()(Group<1>& group, const Range& range, Appender<Range> more, View<int> depths) const {
        group.for_each(static_cast<int>(range.size()), [&](int offset) { ++depths[range.first + offset]; });
        const Index middle = range.first + range.size() / 2;
        group.for_each(range.size() > 100 ? 2 : 0, [&](int half) {
            more.push(half == 0 ? Range{range.first, middle} : Range{middle, range.last});
        });
    }
};

/// Touches no buffer, so that devices can share a round.
struct CountLeaves {
    TANDEM_KERNEL void operator()(const int& depth, Appender<int> more, Reducer<Index> leaves) const {
        if (depth == 0) leaves.add(1);
        for (int child = 0; depth > 0 && child < 3; ++child) more.push(depth - 1);
    }
};

template <class T, class Kernel, class... Accesses>
Event drain(Queue& queue, AppendList<T>& list, DrainOptions options, Kernel kernel, Accesses... accesses);

template <int Dimensions, class Kernel, class... Accesses>
GraphNodeOf<Kernel> record(const AnyOption& option, Graph& graph, Grid<Dimensions> grid, Kernel kernel,
                           Accesses... accesses);

/// Scramble, AddTable and ReverseGroups.
ResidentKernels resident_kernels();

}  // namespace tandem::test
