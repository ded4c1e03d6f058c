#pragma once

// The GPU functions that run a kernel. They are compiled with the user's kernel, and looked up from there too, since a
// kernel is registered only with the copy of the vendor's library that its own module links.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/vendor.hpp>
#include <tandem/devices/group.hpp>
#include <tandem/devices/launch.hpp>

#include <utility>

namespace tandem::detail::gpu {

struct Bounds {
    Index origin[3];
    Index end[3];
    Index grid[3];
    Index first_group[3];
    const std::uint64_t* length_on_device;
    int scratch_bytes;
};

template <class Parameter>
struct Bound {
    Binding binding;
};

// These two are named, since nvcc 13 can reuse one kernel's answer to a requires-expression inside a function for
// another.
template <class Kernel, class Place, class... Parameters>
concept HasGpuBody = requires(const Kernel& kernel, Place& place, Parameters&... parameters) {
    kernel.gpu(place, parameters...);
};

template <class Kernel>
concept LimitsWorkgroup = requires {
    Kernel::max_workgroup_size;
};

template <class Kernel, class Place, class... Parameters>
__device__ void call_body(const Kernel& kernel, Place& place, Parameters... parameters) {
    if constexpr (HasGpuBody<Kernel, Place, Parameters...>) {
        kernel.gpu(place, parameters...);
    } else {
        kernel(place, parameters...);
    }
}

/// One past the last item of a one-dimensional launch. Those launches stride, since their length may be unknown.
__device__ inline Index end_of(const Bounds& bounds) {
    return bounds.length_on_device != nullptr ? list_length(bounds.length_on_device, bounds.end[0]) : bounds.end[0];
}

template <int Dimensions, class Kernel, class... Parameters>
__global__ void run_items(const Kernel kernel, const Bounds bounds, const Bound<Parameters>... bound) {
    Item<Dimensions> item{{bounds.origin[0] + Index{blockIdx.x} * blockDim.x + threadIdx.x}};
    if constexpr (Dimensions == 1) {
        const Index stride = Index{gridDim.x} * blockDim.x;
#pragma unroll 1
        for (const Index end = end_of(bounds); item[0] < end; item.indices[0] += stride) {
            call_body(kernel, std::as_const(item), Parameters{bound.binding}...);
        }
    } else {
        item.indices[1] = bounds.origin[1] + blockIdx.y * blockDim.y + threadIdx.y;
        if constexpr (Dimensions == 3) item.indices[2] = bounds.origin[2] + blockIdx.z * blockDim.z + threadIdx.z;
        for (int dimension = 0; dimension < Dimensions; ++dimension) {
            if (item[dimension] >= bounds.end[dimension]) return;
        }
        call_body(kernel, std::as_const(item), Parameters{bound.binding}...);
    }
}

/// A kernel's `max_workgroup_size`, if it states one, lets the compiler spend more registers on each item.
template <class Kernel>
constexpr int workgroup_limit() {
    if constexpr (LimitsWorkgroup<Kernel>) {
        return Kernel::max_workgroup_size;
    } else {
        return Geometry::max_workgroup_size;
    }
}

template <int Dimensions, class Kernel, class... Parameters>
__global__ void __launch_bounds__(workgroup_limit<Kernel>())
    run_groups(const Kernel kernel, const Bounds bounds, const Bound<Parameters>... bound) {
#if TANDEM_ON_GPU
    extern __shared__ __align__(128) std::byte scratch[];
    const int extents[3] = {static_cast<int>(blockDim.x), Dimensions > 1 ? static_cast<int>(blockDim.y) : 1,
                            Dimensions > 2 ? static_cast<int>(blockDim.z) : 1};
    GroupPlace place{
        {bounds.first_group[0] + blockIdx.x, bounds.first_group[1] + blockIdx.y, bounds.first_group[2] + blockIdx.z},
        {bounds.grid[0], bounds.grid[1], bounds.grid[2]},
        {extents[0], extents[1], extents[2]},
        extents[0] * extents[1] * extents[2],
        warp_width,
        scratch,
        bounds.scratch_bytes,
        {static_cast<int>(threadIdx.x), static_cast<int>(threadIdx.y), static_cast<int>(threadIdx.z)}};
    if constexpr (Dimensions == 1) {
        const Index end = end_of(bounds);
        if (bounds.length_on_device != nullptr) place.grid[0] = end;
#pragma unroll 1
        for (; place.index[0] * extents[0] < end; place.index[0] += gridDim.x) {
            Group<1> group{place};
            call_body(kernel, group, Parameters{bound.binding}...);
            group.barrier();  // The next workgroup reuses the scratch memory.
        }
    } else {
        Group<Dimensions> group{place};
        call_body(kernel, group, Parameters{bound.binding}...);
    }
#endif
}

template <Body Kind, int Dimensions, class Kernel, class... Parameters>
struct Entry {
    static int prepare(int max_scratch_bytes, void** handle) {
        const Status status = TANDEM_GPU_API(FuncSetAttribute)(
            function(), TANDEM_GPU_API(FuncAttributeMaxDynamicSharedMemorySize), max_scratch_bytes);
        return status != TANDEM_GPU_API(Success) ? status : find_function(handle, function());
    }

    static int call(const Launch& launch, const GpuCall& call) {
        const Geometry& geometry = launch.geometry;
        Bounds bounds{};
        bounds.length_on_device = launch.length_on_device;
        bounds.scratch_bytes = static_cast<int>(geometry.scratch_bytes);
        for (int dimension = 0; dimension < 3; ++dimension) {
            bounds.origin[dimension] = call.origin[dimension];
            bounds.end[dimension] = launch.chunk()[dimension].last;
            bounds.grid[dimension] = geometry.grid[dimension];
            if (Kind == Body::group)
                bounds.first_group[dimension] = call.origin[dimension] / geometry.workgroup[dimension];
        }
        void* arguments[2 + sizeof...(Parameters)] = {launch.kernel, &bounds};
        for (int position = 0; position < launch.binding_count; ++position) {
            arguments[2 + position] = const_cast<Binding*>(launch.bindings + position);
        }
        return call.launch(arguments);
    }

private:
    static const void* function() {
        if constexpr (Kind == Body::item) {
            return reinterpret_cast<const void*>(&run_items<Dimensions, Kernel, Parameters...>);
        } else {
            return reinterpret_cast<const void*>(&run_groups<Dimensions, Kernel, Parameters...>);
        }
    }
};

}  // namespace tandem::detail::gpu

#endif
