#pragma once

#include <tandem/devices/launch.hpp>

#include <algorithm>
#include <cstdint>

namespace tandem::detail::gpu {

/// The items of one GPU call, as the GPU is told of them.
struct Bounds {
    Index origin[3];
    Index end[3];
    Index grid[3];
    /// Only for a workgroup kernel.
    Index first_group[3];
    const std::uint64_t* length_on_device;
    int workgroup[3];
    int scratch_bytes;
};

/// The items of `launch` from `origin` on.
inline Bounds bounds_of(const Launch& launch, const Index (&origin)[3]) {
    const Geometry& geometry = launch.geometry;
    Bounds bounds{};
    bounds.length_on_device = launch.length_on_device;
    bounds.scratch_bytes = static_cast<int>(geometry.scratch_bytes);
    for (int dimension = 0; dimension < 3; ++dimension) {
        bounds.origin[dimension] = origin[dimension];
        bounds.end[dimension] = launch.chunk()[dimension].last;
        bounds.grid[dimension] = geometry.grid[dimension];
        bounds.workgroup[dimension] = static_cast<int>(geometry.workgroup[dimension]);
        if (launch.code->portable_body == Body::group)
            bounds.first_group[dimension] = origin[dimension] / geometry.workgroup[dimension];
    }
    return bounds;
}

/// All that an item kernel needs of them. Each byte of an argument adds to the cost of a launch.
template <int Dimensions>
struct ItemBounds {
    explicit ItemBounds(const Bounds& all) : length_on_device(all.length_on_device) {
        std::copy_n(all.origin, Dimensions, origin);
        std::copy_n(all.end, Dimensions, end);
    }

    Index origin[Dimensions];
    Index end[Dimensions];
    const std::uint64_t* length_on_device;
};

/// A kernel that reduces runs in at most this many blocks, each of which leaves a total in the *reduction space*.
inline constexpr int max_reducing_blocks = 1024;
/// That space starts with the count of the blocks that have finished, which is 0 between launches.
inline constexpr std::size_t reduction_header_bytes = 256;

}  // namespace tandem::detail::gpu
