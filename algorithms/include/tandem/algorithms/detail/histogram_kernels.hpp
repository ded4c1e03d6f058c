#pragma once

// Each tile of a histogram counts into a row of its own, since devices share no atomics. Then the rows are added up.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/tiles.hpp>
#include <tandem/devices/atomics.hpp>

#include <algorithm>
#include <cstdint>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

using Counter = std::uint32_t;

/// Up to this many bins, a workgroup counts in its scratch memory first.
inline constexpr Index most_scratch_bins = 8192;
inline constexpr int elements_per_workgroup = 32768;
/// A compiler moves no load past an atomic addition, so an item loads this many elements before it counts them.
inline constexpr int loads_in_flight = 8;

struct EvenBinOf {
    double lower;
    double upper;
    Index bins;

    template <class T>
    TANDEM_INLINE Index operator()(const T& element) const {
        const auto value = static_cast<double>(element);
        if (!(value >= lower && value < upper)) return -1;
        // Dividing last keeps whole numbers exact, and leaves nothing for a device to fuse.
        const auto bin = static_cast<Index>((value - lower) * static_cast<double>(bins) / (upper - lower));
        return bin < bins ? bin : bins - 1;
    }
};

template <class T, class BinOf>
struct CountTiles {
    static constexpr bool skips_first_check = true;
    static constexpr bool has_gpu_code = gpu_can_call<BinOf>;
    static constexpr int max_workgroup_size = Tiles::workgroup_size;
    Tiles tiles;
    Index in_first;
    Index bins;
    /// Whether it clears its rows itself, which takes one workgroup to a tile. Otherwise they start as 0.
    bool clears;
    BinOf bin_of;

    TANDEM_KERNEL void operator()(Group<2>& group, View<const T> in, View<Counter> counters) const {
        const Range tile = shifted(tiles[group[1]], in_first);
        const Range own = shifted({0, elements_per_workgroup}, tile.first + group[0] * elements_per_workgroup);
        const auto size = static_cast<int>(own.intersection(tile).size());
        Counter* row = &counters(0, group[1]);
        const int stride = static_cast<int>(divide_up(size, loads_in_flight));
        const auto count_into = [&](Counter* target) {
            group.for_each(stride, [&](int first) {
                std::uint64_t found[loads_in_flight];
                for (int load = 0; load < loads_in_flight; ++load) {
                    const int offset = first + load * stride;
                    found[load] = offset < size ? bin_index(in[own.first + offset]) : bins;
                }
                for (const std::uint64_t bin : found) {
                    if (bin < static_cast<std::uint64_t>(bins)) atomic_add(target[bin], 1);
                }
            });
        };
        if (clears) group.for_each(static_cast<int>(bins), [&](int bin) { row[bin] = 0; });
        if (bins > most_scratch_bins) return count_into(row);
        auto* near = group.scratch<Counter>(bins);
        group.for_each(static_cast<int>(bins), [&](int bin) { near[bin] = 0; });
        count_into(near);
        group.for_each(static_cast<int>(bins), [&](int bin) {
            if (near[bin] != 0) atomic_add(row[bin], near[bin]);
        });
    }

    void cpu(const Chunk& chunk, View<const T> in, View<Counter> counters) const {
        for (Index number = chunk.slices.first; number < chunk.slices.last; ++number) {
            const Range tile = shifted(tiles[number], in_first);
            Counter* row = &counters(0, number);
            if (clears) std::fill_n(row, bins, 0);
            const auto count = [row, this](std::uint64_t bin) {
                if (bin < static_cast<std::uint64_t>(bins)) ++row[bin];
            };
            const T* next = &in[tile.first];
            const T* const end = next + tile.size();
            // Elements are loaded ahead of the increments, which the processor might otherwise have them wait for.
            const auto count_all = [&](auto... found) { (count(found), ...); };
            for (; end - next >= 8; next += 8) {
                count_all(bin_index(next[0]), bin_index(next[1]), bin_index(next[2]), bin_index(next[3]),
                          bin_index(next[4]), bin_index(next[5]), bin_index(next[6]), bin_index(next[7]));
            }
            for (; next != end; ++next) count(bin_index(*next));
        }
    }

    /// A negative bin becomes a huge one.
    TANDEM_INLINE std::uint64_t bin_index(const T& element) const {
        return static_cast<std::uint64_t>(static_cast<Index>(bin_of(element)));
    }
};

template <class Count>
struct AddRows {
    static constexpr bool skips_first_check = true;
    Index row_count;
    Index out_first;

    TANDEM_KERNEL void operator()(Item<1> bin, View<const Counter> counters, View<Count> out) const {
        Index sum = 0;
#if TANDEM_ON_GPU
#pragma unroll 16
#endif
        for (Index row = 0; row < row_count; ++row) sum += counters(bin[0], row);
        out[out_first + bin[0]] = static_cast<Count>(sum);
    }

    void cpu(const Chunk& chunk, View<const Counter> counters, View<Count> out) const {
        Count* sums = &out[out_first + chunk.slices.first];
        std::fill_n(sums, chunk.size(), 0);
        for (Index row = 0; row < row_count; ++row) {
            const Counter* own = &counters(chunk.slices.first, row);
            for (Index bin = 0, size = chunk.size(); bin < size; ++bin) sums[bin] += static_cast<Count>(own[bin]);
        }
    }
};

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail
