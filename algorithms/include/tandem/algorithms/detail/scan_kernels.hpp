#pragma once

// A scan is two passes over its tiles, each of which devices can share: the first finds each tile's total, and the
// second scans each tile behind the totals of those before it.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/gpu_tile.hpp>

#include <functional>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

template <class Operation, class Total>
concept KnownToCommute = std::is_arithmetic_v<Total> &&
    (std::same_as<Operation, Sum> || std::same_as<Operation, Minimum> || std::same_as<Operation, Maximum> ||
     std::same_as<Operation, std::plus<>> || std::same_as<Operation, std::plus<Total>>);

/// Combines 1 or more elements.
template <class Total, class T, class Operation>
Total fold_on_host(const T* in, Index count, const Combine<Total, Operation>& combine) {
    constexpr Index lanes = 32;
    auto total = static_cast<Total>(in[0]);
    Index next = 1;
    // The compiler vectorises separate totals, where it may not reorder a single one.
    if constexpr (KnownToCommute<Operation, Total>) {
        if (count >= lanes) {
            Total totals[lanes];
            for (Index lane = 0; lane < lanes; ++lane) totals[lane] = static_cast<Total>(in[lane]);
            for (next = lanes; next + lanes <= count; next += lanes) {
                for (Index lane = 0; lane < lanes; ++lane)
                    totals[lane] = combine(totals[lane], static_cast<Total>(in[next + lane]));
            }
            total = totals[0];
            for (Index lane = 1; lane < lanes; ++lane) total = combine(total, totals[lane]);
        }
    }
    for (; next < count; ++next) total = combine(total, static_cast<Total>(in[next]));
    return total;
}

template <class T, class Total, class Operation>
struct FoldTiles {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Operation>;
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;
    Combine<Total, Operation> combine;

    void operator()(Group<2>& group, View<const T> in, View<Total> totals) const {
        const Range tile = tiles[group[1]];
        totals[group[1]] = fold_on_host(&in[in_first + tile.first], tile.size(), combine);
    }

#if TANDEM_GPU_COMPILER
    __device__ void gpu(Group<2>& group, View<const T> in, View<Total> totals) const {
        const Range tile = tiles[group[1]];
        const Total total = fold_on_gpu<Total>(&in[in_first + tile.first], tile.size(), combine);
        if (threadIdx.x == 0) totals[group[1]] = total;
    }
#endif
};

template <class T, class Total, class Operation>
struct ScanTiles {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<Operation>;
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;
    Index out_first;
    bool is_inclusive;
    /// For an exclusive scan.
    Total initial;
    Combine<Total, Operation> combine;

    void operator()(Group<2>& group, View<const T> in, View<const Total> totals, View<Total> out) const {
        const Range tile = tiles[group[1]];
        const T* from = &in[in_first + tile.first];
        Total* to = &out[out_first + tile.first];
        Total carry = group[1] == 0 ? initial : behind_initial(fold_on_host(totals.data(), group[1], combine));
        if (is_inclusive) {
            to[0] = carry = group[1] == 0 ? static_cast<Total>(from[0]) : combine(carry, static_cast<Total>(from[0]));
            for (Index i = 1; i < tile.size(); ++i) to[i] = carry = combine(carry, static_cast<Total>(from[i]));
        } else {
            for (Index i = 0; i < tile.size(); ++i) {
                const auto value = static_cast<Total>(from[i]);  // `to` may be `from`.
                to[i] = carry;
                carry = combine(carry, value);
            }
        }
    }

#if TANDEM_GPU_COMPILER
    __device__ void gpu(Group<2>& group, View<const T> in, View<const Total> totals, View<Total> out) const {
        const Range tile = tiles[group[1]];
        Total carry = group[1] == 0 ? initial : behind_initial(fold_on_gpu<Total>(totals.data(), group[1], combine));
        for (Index next = tile.first; next < tile.last; next += Batch<T, Total>::capacity) {
            Batch<T, Total> batch{&in[in_first + next], tile.last - next};
            batch.scan(combine, is_inclusive, !is_inclusive || next > 0, carry);
            batch.store(&out[out_first + next]);
        }
    }
#endif

    TANDEM_INLINE Total behind_initial(const Total& total) const {
        return is_inclusive ? total : combine(initial, total);
    }
};

template <class T, class Element, class Total, class Operation, class... Options>
Event scan(Queue& queue, Subrange<T, Element> in, Subrange<Total> out, bool is_inclusive, const Total& initial,
           const Operation& operation, const TaskOption<Options>&... options) {
    using Value = std::remove_const_t<T>;
    const char* name = is_inclusive ? "inclusive_scan" : "exclusive_scan";
    check_paired(name, in.place(), out.place());
    const Tiles tiles = scan_tiles(in.size());
    Buffer<Total> totals{queue, {1, tiles.count()}};
    queue.dispatch(tiles.in_workgroups(), FoldTiles<Value, Total, Operation>{tiles, in.first(), {operation}},
                   named(name), reads(in.buffer(), tiles.of_elements(in.first())), overwrites(totals, rows),
                   work(tiles.elements_per_item()), before_last(options)...);
    return queue.dispatch(
        tiles.in_workgroups(),
        ScanTiles<Value, Total, Operation>{tiles, in.first(), out.first(), is_inclusive, initial, {operation}},
        named(name), reads(in.buffer(), tiles.of_elements(in.first())), reads(totals),
        overwrites(out.buffer(), tiles.of_elements(out.first())), work(tiles.elements_per_item()), options...);
}

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail
