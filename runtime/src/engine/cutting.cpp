#include "engine/cutting.hpp"

#include <algorithm>
#include <bit>

namespace tandem::detail {
namespace {

constexpr Index default_workgroup_size = 256;
/// For workgroup kernels, by dimensions. These do not depend on the grid, since the kernel can see them.
constexpr Index default_workgroups[3][3] = {{256, 1, 1}, {16, 16, 1}, {8, 8, 4}};
/// A long one-dimensional grid is cut at multiples of this, which keeps each device's vectors and pages aligned.
constexpr Index aligned_items = 1024;
constexpr Index least_aligned_pieces = 64;
/// The items for each multiprocessor from which a GPU's time grows with their number.
constexpr Index items_per_gpu_unit = 512;

}  // namespace

void choose_workgroup(Geometry& geometry, Body body) {
    if (geometry.workgroup[0] != 0) return;
    const int dimensions = geometry.grid.dimensions;
    std::copy_n(default_workgroups[dimensions - 1], 3, geometry.workgroup);
    if (body == Body::group) return;
    // Rows as wide as the grid allows keep a warp's accesses together, and leave few lanes idle on a narrow grid.
    Index left = default_workgroup_size;
    for (int dimension = 0; dimension < dimensions; ++dimension) {
        const Index most = dimension == 2 || (dimension == 0 && dimensions > 1) ? std::min<Index>(left, 64) : left;
        const auto extent = static_cast<std::uint64_t>(std::min(geometry.grid[dimension], most));
        geometry.workgroup[dimension] = static_cast<Index>(std::bit_ceil(extent));
        left /= geometry.workgroup[dimension];
    }
}

Index granule_of(const Task& task) {
    const Shape& grid = task.geometry.grid;
    if (task.code->portable_body == Body::group) return task.geometry.workgroup[grid.dimensions - 1];
    return grid.dimensions == 1 && grid.size() >= aligned_items * least_aligned_pieces ? aligned_items : 1;
}

bool is_divisible(const Task& task) {
    return std::ranges::all_of(task.accesses, [](const TaskAccess& access) {
        const bool sets_elements = access.mode == AccessMode::write || access.mode == AccessMode::update;
        return !access.uncounted && (!sets_elements || access.footprint.separates_chunks());
    });
}

double occupancy(const Task& task, const DeviceInfo& device) {
    const Launch all{.code = task.code, .geometry = task.geometry, .slices = {0, task.geometry.grid.slices()}};
    if (device.kind == DeviceKind::gpu) {
        return static_cast<double>(all.units(Body::item)) /
               static_cast<double>(device.compute_units * items_per_gpu_unit);
    }
    return static_cast<double>(
               all.units(device.kind == DeviceKind::cpu ? task.code->cpu_body : task.code->portable_body)) /
           device.compute_units;
}

}  // namespace tandem::detail
