#pragma once

// The kernels of the contract suite. `run` dispatches them from kernels.cpp, where they get GPU code.

#include <tandem/tandem.hpp>

#include "../../bench/split/tiled_product.hpp"

#include <cstdint>
#include <functional>

namespace tandem::test {

template <class T>
using In = Access<View<const T>>;
template <class T>
using Out = Access<View<T>>;
template <class T>
using Append = Access<Appender<T>>;

/// Any task option, so that one instantiation of `run_with` serves all.
struct AnyOption {
    AnyOption() : apply([](auto&) {}) {}
    template <class Function>
    AnyOption(const TaskOption<Function>& option) : apply(option.apply) {}

    std::function<void(detail::Submission&)> apply;
};

template <int Dimensions, class Kernel, class... Accesses>
Event run_with(const AnyOption& option, Queue& queue, Grid<Dimensions> grid, Kernel kernel, Accesses... accesses);

template <class... Arguments>
Event run(Queue& queue, Arguments... arguments) {
    return run_with({}, queue, std::move(arguments)...);
}

struct Saxpy {
    float a;
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, View<float> y) const { y[i] += a * x[i]; }
};

/// Element `offset + i` becomes `first + i`.
struct Iota {
    int first = 0;
    Index offset = 0;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> out) const {
        out[offset + i[0]] = first + static_cast<int>(i[0]);
    }
};

/// Mixes each element with its input and that one's neighbours within `radius`. The order of two such steps matters.
struct Mix {
    int radius = 0;
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<int> out) const {
        int value = out[i] * 3;
        for (Index at = i[0] - radius; at <= i[0] + radius; ++at) {
            if (at >= 0 && at < in.size()) value += in[at];
        }
        out[i] = value % 10007;
    }
};

template <int Dimensions>
TANDEM_KERNEL Index code_of(const Item<Dimensions>& item) {
    Index code = 1;
    for (int dimension = 0; dimension < Dimensions; ++dimension) code = code * 1'000'003 + item[dimension];
    return code;
}

/// These two add a code of the item's indices to its element.
template <int Dimensions>
struct VisitItems {
    TANDEM_KERNEL void operator()(Item<Dimensions> item, View<Index> out) const { out[item] += code_of(item); }
};

template <int Dimensions>
struct VisitGroups {
    TANDEM_KERNEL void operator()(Group<Dimensions>& group, View<Index> out) const {
        group.for_each_item([&](GroupItem<Dimensions> item) {
            bool consistent = true;
            for (int dimension = 0; dimension < Dimensions; ++dimension) {
                consistent &= item[dimension] == group[dimension] * group.extent(dimension) + item.local(dimension);
            }
            if (consistent) out[item] += code_of(item);
        });
    }
};

/// These two append the indices from `first` on.
struct ListLastItems {
    Index first;
    TANDEM_KERNEL void operator()(Item<1> i, Appender<Index> out) const {
        if (i[0] >= first) out.push(i[0]);
    }
};

struct ListLastItemsByGroup {
    Index first;
    TANDEM_KERNEL void operator()(Group<1>& group, Appender<Index> out) const {
        if (group.origin(0) + group.size() <= first) return;
        group.for_each_item([&](Item<1> i) { ListLastItems{first}(i, out); });
    }
};

/// The sum of a cell and its four neighbours.
struct Stencil {
    TANDEM_KERNEL void operator()(Item<2> cell, View<const int> in, View<int> out) const {
        const Index x = cell[0];
        const Index y = cell[1];
        out[cell] = (in(x, y) + (x > 0 ? in(x - 1, y) : 0) + (x + 1 < in.extent(0) ? in(x + 1, y) : 0) +
                     (y > 0 ? in(x, y - 1) : 0) + (y + 1 < in.extent(1) ? in(x, y + 1) : 0)) %
                    10007;
    }
};

struct RowSums {
    TANDEM_KERNEL void operator()(Item<1> row, View<const int> matrix, View<int> sums) const {
        sums[row] = 0;
        for (Index column = 0; column < matrix.extent(0); ++column) sums[row] += matrix(column, row[0]);
    }
};

struct Totals {
    int sum;
    int least;
    int most;
    unsigned bits_set;
    unsigned bits_left;
    int firsts;
    int claimed;
    int swapped;
    Index swapped_out;
    double half_count;
};

struct Accumulate {
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, View<Totals> out) const {
        Totals& totals = out[0];
        atomic_add(totals.sum, in[i]);
        atomic_min(totals.least, in[i]);
        atomic_max(totals.most, in[i]);
        atomic_or(totals.bits_set, 1U << (i[0] % 20));
        atomic_and(totals.bits_left, ~(1U << (i[0] % 20)));
        if (atomic_compare_exchange(totals.claimed, 0, 1) == 0) atomic_add(totals.firsts, 1);
        atomic_add(totals.swapped_out, atomic_exchange(totals.swapped, in[i]));
        atomic_add(totals.half_count, 0.5);
    }
};

/// The sum of each workgroup's elements, by a tree in scratch memory. The workgroup's size is a power of two.
struct GroupSums {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> in, View<int> sums) const {
        int* partial = group.scratch<int>(group.size());
        group.for_each(group.size(), [&](int rank) { partial[rank] = 0; });
        group.for_each_item([&](GroupItem<1> item) { partial[item.rank()] = in[item]; });
        for (int half = group.size() / 2; half > 0; half /= 2) {
            group.for_each(half, [&](int rank) { partial[rank] += partial[rank + half]; });
        }
        group.once([&] { sums[group[0]] = partial[0]; });
    }
};

using TiledProduct = bench::TiledProduct<int, 8>;

/// What one lane saw.
struct LaneReport {
    int lane;
    int lanes;
    LaneMask odd;
    int sum;
    double half_sum;
    int last;
    int next;
};

struct WarpCollectives {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> in, View<LaneReport> out) const {
        group.for_each_warp([&](const Warp& warp) {
            const auto index = [&](int lane) { return group.origin(0) + warp.rank(lane); };
            const PerLane<int> values = warp.map([&](int lane) { return in[index(lane)]; });
            const LaneMask odd = warp.ballot(warp.map([&](int lane) { return values[lane] % 2 != 0; }));
            const int sum = warp.sum(values);
            const double half_sum = warp.sum(warp.map([&](int lane) { return values[lane] * 0.5; }));
            const int last = warp.shuffle(values, warp.size() - 1);
            const PerLane<int> next =
                warp.shuffle(values, warp.map([&](int lane) { return (lane + 1) % warp.size(); }));
            warp.for_each_lane(
                [&](int lane) { out[index(lane)] = {lane, warp.size(), odd, sum, half_sum, last, next[lane]}; });
        });
    }
};

/// Each item takes the value of a later one, as far on as lane 3 of its warp says. The workgroup has 128 items.
struct ShiftByLaneThree {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> in, View<int> out) const {
        int* const twice = group.scratch<int>(256);
        group.for_each(256, [&](int index) { twice[index] = in[group.origin(0) + index % 128]; });
        group.for_each_full_warp([&](const Warp& warp) {
            const auto own = warp.map([&](int lane) { return precomputed(twice + warp.rank(lane)); });
            const int distance = warp.broadcast(warp.map([&](int lane) { return *own[lane] % 32; }), 3);
            warp.for_each_lane([&](int lane) { out[group.origin(0) + warp.rank(lane)] = own[lane][distance]; });
        });
    }
};

/// Writes which of its bodies ran.
struct NameBody {
    static constexpr int portable_body = 1;
    static constexpr int cpu_body = 2;
    static constexpr int gpu_body = 3;

    TANDEM_KERNEL void operator()(Item<1> i, View<int> out) const { out[i] += portable_body; }
    TANDEM_KERNEL void gpu(Item<1> i, View<int> out) const { out[i] += gpu_body; }
    void cpu(const Chunk& chunk, View<int> out) const {
        for (Index i = chunk[0].first; i < chunk[0].last; ++i) out[i] += cpu_body;
    }
};

/// Appends each multiple of `divisor` as often as `copies` says.
struct SelectMultiples {
    int divisor;
    int copies = 1;
    TANDEM_KERNEL void operator()(Item<1> i, View<const int> in, Appender<int> out) const {
        for (int copy = 0; copy < copies && in[i] % divisor == 0; ++copy) out.push(in[i]);
    }
};

/// Counts its visits, and appends what it counted several times.
struct CountAndAppend {
    int copies;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> visits, Appender<int> out) const {
        ++visits[i];
        for (int copy = 0; copy < copies; ++copy) out.push(visits[i]);
    }
};

/// Marks the element that each entry of a list names with the list's length.
struct MarkListed {
    TANDEM_KERNEL void operator()(Group<1>& group, View<const int> list, View<int> marks) const {
        group.for_each_item([&](Item<1> i) { marks[list[i]] += static_cast<int>(list.size()); });
    }
};

struct Node {
    const Node* next;
    int value;
};

struct SumChains {
    TANDEM_KERNEL void operator()(Item<1> i, View<const Node> nodes, View<int> sums) const {
        sums[i] = 0;
        for (const Node* node = &nodes[i]; node != nullptr; node = node->next) sums[i] += node->value;
    }
};

}  // namespace tandem::test
