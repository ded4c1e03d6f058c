#include <tandem/engine/specs.hpp>

#include <algorithm>
#include <limits>

namespace tandem::detail {

void KernelSpec::set_geometry(const Geometry& geometry) {
    std::ranges::copy(geometry.grid.extents, grid);
    std::ranges::copy(geometry.workgroup, workgroup);
    dimensions = static_cast<std::uint16_t>(geometry.grid.dimensions);
    scratch_bytes = static_cast<std::uint32_t>(geometry.scratch_bytes);
}

Geometry KernelSpec::geometry() const {
    Geometry result{Shape{grid[0], grid[1], grid[2]}, {workgroup[0], workgroup[1], workgroup[2]}, scratch_bytes};
    result.grid.dimensions = dimensions;
    return result;
}

const KernelOptions& options_of(const Task& task) {
    static constexpr KernelOptions defaults;
    const KernelOptions* given = task.is<Kernel>() ? KernelSpec::of(task).options : nullptr;
    return given != nullptr ? *given : defaults;
}

Range ordered_elements(const BufferState& buffer, const FootprintRule& footprint, const Shape& grid,
                       bool grid_from_list) {
    if (buffer.is_list) return History::everything;
    if (grid_from_list && footprint.kind() != FootprintKind::range) return {0, buffer.shape.size()};
    return footprint.of({grid, {0, grid.slices()}}, buffer.shape);
}

void add_access(Task& task, BufferState& buffer, AccessMode mode, Range elements, AccessDetail detail) {
    const FootprintRule& rule = detail.footprint;
    TaskAccess access{&buffer, elements, mode, rule.kind(), static_cast<std::uint8_t>(rule.halo())};
    if (rule.kind() == FootprintKind::function || (buffer.is_list && rule.kind() == FootprintKind::range) ||
        rule.halo() != access.halo || detail.most_per_item != 0 || detail.reduction != nullptr) {
        if (detail.reduction != nullptr) detail.reduction = &task.arena.make<Reduction>(*detail.reduction);
        ArenaArray<AccessDetail>& details = task.open_options().details;
        details.push_back(task.arena, detail);
        access.detail = static_cast<std::uint32_t>(details.size());
    }
    task.accesses.push_back(task.arena, access);
}

AccessDetail detail_of(const Task& task, const TaskAccess& access) {
    if (access.detail != 0) return task.options->details[access.detail - 1];
    return {access.kind == FootprintKind::range ? FootprintRule{access.elements}
                                                : FootprintRule{access.kind, access.halo}};
}

void count_queued(const Task& task, int change) {
    for (const TaskAccess& access : task.accesses) {
        // What is appended to is never fetched, and may be the task's own.
        if (access.mode != AccessMode::append)
            BufferState::of(access).queued_kernels.fetch_add(change, std::memory_order_relaxed);
    }
}

}  // namespace tandem::detail
