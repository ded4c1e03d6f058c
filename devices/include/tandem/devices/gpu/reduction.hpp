#pragma once

// The reductions of a GPU launch. Each thread keeps a total in registers, each block leaves its own in the reduction
// space, and the block that finishes last combines those. The order depends only on the launch's blocks.
//
// Bins are combined atomically: in a block's scratch memory if they fit, and then in the GPU's. A call of the same
// function clears them first.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/bounds.hpp>
#include <tandem/devices/gpu/intrinsics.hpp>
#include <tandem/devices/gpu/parameters.hpp>

namespace tandem::detail::gpu {

template <class T, class Operation>
struct Bound<Reducer<T, Operation>> {
    explicit Bound(const Source& source)
        : rule(source.binding().reduction->rule<T, Operation>()),
          bins{.totals = static_cast<T*>(source.binding().data),
               .numbers = source.binding().window,
               .access = source.position() + 1,
               .scratch_offset = scratch_offset_of(source.launch, source.position()),
               .locks =
                   source.space != nullptr ? reinterpret_cast<unsigned*>(source.space + bin_locks_offset) : nullptr},
          report(source.launch.report),
          block_totals(reinterpret_cast<T*>(source.block_totals)),
          starts_total(bins.numbers.size() == 1 && !source.launch.adds_to_totals) {}

    ReductionRule<T, Operation> rule;
    Bins<T> bins;
    Violation* report;
    T* block_totals;
    /// The lone total is stored, and not added to what is there.
    bool starts_total;
};

template <class T, class Operation>
struct Holder<Reducer<T, Operation>> {
    __device__ explicit Holder(const Bound<Reducer<T, Operation>>& given) : bound(given), total(given.rule.identity) {}

    __device__ Reducer<T, Operation> reducer() {
        Bins<T> bins = bound.bins;
        bins.stray = &stray;
        return {bound.rule.operation, &total, bins};
    }
    template <class Place>
    __device__ Reducer<T, Operation> parameter(const Place& /*place*/) {
        return reducer();
    }

    __device__ void clear() {
#pragma unroll 1
        for (Index bin = blockIdx.x * blockDim.x + threadIdx.x; bin < reducer().size(); bin += gridDim.x * blockDim.x)
            bound.bins.totals[bin] = bound.rule.identity;
    }

    /// Calls `function(T& own, T& shared)` for the thread's part of the bins that its block has in scratch memory.
    template <class Function>
    __device__ void visit_near_bins(Function function) {
        extern __shared__ __align__(128) std::byte scratch[];
        if (bound.bins.scratch_offset < 0) return;
        synchronize_group();
#pragma unroll 1
        for (unsigned bin = threadIdx.x; bin < static_cast<unsigned>(reducer().size()); bin += blockDim.x)
            function(reinterpret_cast<T*>(scratch + bound.bins.scratch_offset)[bin], bound.bins.totals[bin]);
        synchronize_group();
    }

    __device__ void begin_block() {
        if constexpr (is_one_word<T>) visit_near_bins([&](T& own, T& /*shared*/) { own = bound.rule.identity; });
    }

    __device__ void end_block() {
        if (stray.is_set) leave(no_such_bin(stray.number, bound.bins.numbers, bound.bins.access), bound.report);
        if constexpr (is_one_word<T>) {
            visit_near_bins([&](T& own, T& shared) {
                if (bits_of(own) != bits_of(bound.rule.identity)) combine_word(shared, own, bound.rule.operation);
            });
        }
        combine_block();
        if (threadIdx.x == 0) bound.block_totals[blockIdx.x] = total;
    }

    __device__ void end_launch() {
        total = bound.rule.identity;
        // The whole GPU waits for this, so the loads of small totals are in flight together.
        for (unsigned block = threadIdx.x; block < gridDim.x; block += 4 * blockDim.x) {
            const auto nth = [&](unsigned index) {
                const unsigned other = block + index * blockDim.x;
                return other < gridDim.x ? bound.block_totals[other] : bound.rule.identity;
            };
            if constexpr (sizeof(T) <= 8) {
                const T totals[] = {nth(0), nth(1), nth(2), nth(3)};
                for (const T& one : totals) reducer().add(one);
            } else {
#pragma unroll 1
                for (unsigned index = 0; index < 4; ++index) reducer().add(nth(index));
            }
        }
        combine_block();
        if (threadIdx.x != 0 || reducer().size() == 0) return;
        bound.starts_total ? static_cast<void>(*bound.bins.totals = total)
                           : combine_atomically(*bound.bins.totals, total, bound.rule.operation, bound.bins.locks);
    }

    /// Leaves the total of the block in its first thread.
    __device__ void combine_block() {
        __shared__ __align__(16) std::byte storage[Geometry::max_workgroup_size / warp_width * sizeof(T)];
        T* const warp_totals = reinterpret_cast<T*>(storage);
        const int lane = static_cast<int>(threadIdx.x % warp_width);
        const int lanes = min(warp_width, static_cast<int>(blockDim.x - threadIdx.x) + lane);
        for (int distance = warp_width / 2; distance > 0; distance /= 2) {
            const T other = shuffle(~std::uint64_t{0} >> (64 - lanes), total, min(lane + distance, lanes - 1));
            if (lane + distance < lanes) reducer().add(other);
        }
        if (lane == 0) warp_totals[threadIdx.x / warp_width] = total;
        synchronize_group();
        for (unsigned warp = 1; threadIdx.x == 0 && warp * warp_width < blockDim.x; ++warp)
            reducer().add(warp_totals[warp]);
        synchronize_group();
    }

    const Bound<Reducer<T, Operation>>& bound;
    T total;
    StrayBin stray;
};

/// Whether all other blocks have come by, and what their first threads wrote before is visible. Uniform.
__device__ inline bool is_last_block(unsigned* finished_blocks) {
    return __syncthreads_or(threadIdx.x == 0 && count_up_to(finished_blocks, gridDim.x - 1) == gridDim.x - 1) != 0;
}

}  // namespace tandem::detail::gpu

#endif
