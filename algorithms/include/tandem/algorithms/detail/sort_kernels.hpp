#pragma once

// A sort is two passes. Devices share the first, which sorts each run into a second buffer. One device merges the runs
// back: the threads of a CPU take a tile of the output each.

#include <tandem/algorithms/detail/basics.hpp>
#include <tandem/algorithms/detail/gpu_sort.hpp>
#include <tandem/algorithms/detail/sort_numbers.hpp>
#include <tandem/algorithms/detail/tiles.hpp>

#include <array>
#include <memory>

namespace tandem::detail {
inline namespace TANDEM_PER_COMPILER {

/// Which runs carry on in order from the one before, because a GPU sorted its whole chunk in one go.
using Joints = std::array<bool, most_runs>;

template <class T, class Compare>
struct SortPass {
    static constexpr bool skips_first_check = true;
    Tiles runs;
    Index first;
    std::shared_ptr<Joints> joints;
    Compare compare;
};

template <class T, class Compare>
struct SortRuns : SortPass<T, Compare> {
    void cpu(const Chunk& chunk, View<const T> data, View<T> sorted) const {
        for (Index number = chunk.slices.first; number < chunk.slices.last; ++number) {
            const Range run = this->runs[number];
            sort_run(&data[this->first + run.first], &sorted[run.first], run.size());
        }
    }

#if TANDEM_GPU_COMPILER
    void native(const NativeStream& stream, const Chunk& chunk, View<const T> data,
                View<T> sorted) const requires gpu_can_call<Compare> {
        sort_on_gpu(stream, data.data(), sorted.data(), sorted.window().size(), this->compare);
        for (Index run = chunk.slices.first + 1; run < chunk.slices.last; ++run) (*this->joints)[run] = true;
    }
#endif

private:
    // Vectors gain nothing here, so one copy serves all instruction sets.
    __attribute__((noinline)) void sort_run(const T* in, T* out, Index size) const {
        T* const end = std::copy_n(in, size, out);
        if constexpr (NumbersInRisingOrder<T, Compare>) {
            sort_numbers(std::span{out, end});
        } else {
            std::sort(out, end, this->compare);
        }
    }
};

template <class T, class Compare>
struct MergeRuns : SortPass<T, Compare> {
    void cpu(const Chunk& chunk, View<const T> sorted, View<T> data) const {
        for (Index number = chunk.slices.first; number < chunk.slices.last; ++number) {
            const Range tile = this->runs[number];
            merge_tile(joined_runs(sorted.data()), tile, &data[this->first + tile.first]);
        }
    }

#if TANDEM_GPU_COMPILER
    void native(const NativeStream& stream, const Chunk& chunk, View<const T> sorted,
                View<T> data) const requires gpu_can_call<Compare> {
        if (chunk.slices.first != 0) return;  // This GPU has all chunks, and the first does the work of all.
        merge_on_gpu<T>(stream, joined_runs(sorted.data()), data.data(), this->runs.size, this->compare);
    }
#endif

private:
    __attribute__((noinline)) std::vector<SortedRun<T>> joined_runs(const T* sorted) const {
        std::vector<SortedRun<T>> joined;
        for (Index number = 0; number < this->runs.count(); ++number) {
            const Range run = this->runs[number];
            if (!(*this->joints)[number]) joined.emplace_back(sorted + run.first, 0);
            joined.back() = {joined.back().data(), sorted + run.last};
        }
        return joined;
    }

    __attribute__((noinline)) void merge_tile(std::vector<SortedRun<T>> parts, Range tile, T* out) const {
        const std::vector<Index> from = split_at_rank<T>(parts, tile.first, this->compare);
        const std::vector<Index> to = split_at_rank<T>(parts, tile.last, this->compare);
        Index size = 0;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            if (to[part] < from[part]) refuse_order();
            parts[part] = parts[part].subspan(from[part], to[part] - from[part]);
            size += to[part] - from[part];
        }
        if (size != tile.size()) refuse_order();
        std::erase_if(parts, [](SortedRun<T> part) { return part.empty(); });
        if (parts.size() == 1) return static_cast<void>(std::copy_n(parts[0].data(), size, out));
        const auto spare = std::make_unique_for_overwrite<T[]>(size);
        merge_all<T>(parts, out, spare.get(), [&](SortedRun<T> one, SortedRun<T> other, T* target) {
            merge_on_host(one, other, target, this->compare);
        });
    }
};

}  // namespace TANDEM_PER_COMPILER
}  // namespace tandem::detail
