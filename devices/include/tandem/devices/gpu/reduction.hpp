#pragma once

// The reductions of a GPU launch. Each thread keeps a total in registers, each block leaves its own in the reduction
// space, and the block that finishes last combines those. The order depends only on the launch's blocks.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/bounds.hpp>
#include <tandem/devices/gpu/intrinsics.hpp>
#include <tandem/devices/reducer.hpp>

namespace tandem::detail::gpu {

/// What a GPU function is given for a parameter of the kernel.
template <class Parameter>
struct Bound {
    Bound(const Launch& launch, int position, std::byte* /*block_totals*/) : binding(launch.bindings[position]) {}

    Binding binding;
};

template <class T, class Operation>
struct Bound<Reducer<T, Operation>> {
    Bound(const Launch& launch, int position, std::byte* space)
        : rule(*static_cast<const ReductionRule<T, Operation>*>(launch.bindings[position].rule)),
          result(static_cast<T*>(launch.bindings[position].data)),
          block_totals(reinterpret_cast<T*>(space)) {}

    ReductionRule<T, Operation> rule;
    T* result;
    T* block_totals;
};

/// What a thread holds for a parameter. Only a reduction has anything to do afterwards.
template <class Parameter>
struct Holder {
    __device__ explicit Holder(const Bound<Parameter>& bound) : made(bound.binding) {}

    /// For an item or a workgroup.
    template <class Place>
    __device__ Parameter parameter(const Place& /*place*/) const {
        return made;
    }
    __device__ void end_block() {}
    __device__ void end_launch() {}

    Parameter made;
};

template <class T, class Operation>
struct Holder<Reducer<T, Operation>> {
    __device__ explicit Holder(const Bound<Reducer<T, Operation>>& given) : bound(given), total(given.rule.identity) {}

    __device__ Reducer<T, Operation> reducer() { return {bound.rule.operation, &total}; }
    template <class Place>
    __device__ Reducer<T, Operation> parameter(const Place& /*place*/) {
        return reducer();
    }

    __device__ void end_block() {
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
        if (threadIdx.x == 0) *bound.result = total;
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
};

/// Whether all other blocks have come by, and what their first threads wrote before is visible. Uniform.
__device__ inline bool is_last_block(unsigned* finished_blocks) {
    return __syncthreads_or(threadIdx.x == 0 && count_up_to(finished_blocks, gridDim.x - 1) == gridDim.x - 1) != 0;
}

}  // namespace tandem::detail::gpu

#endif
