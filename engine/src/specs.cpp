#include <tandem/engine/specs.hpp>

#include <algorithm>
#include <limits>

namespace tandem::detail {

void KernelSpec::set_geometry(const Geometry& geometry) {
    std::ranges::copy(geometry.grid.extents, grid);
    std::ranges::copy(geometry.workgroup, workgroup);
    dimensions = static_cast<std::uint8_t>(geometry.grid.dimensions);
    scratch_bytes = static_cast<std::uint32_t>(geometry.scratch_bytes);
}

Geometry KernelSpec::geometry() const {
    Geometry result{Shape{grid[0], grid[1], grid[2]}, {workgroup[0], workgroup[1], workgroup[2]}, scratch_bytes};
    result.grid.dimensions = dimensions;
    if (options != nullptr) result.slicing = options->slicing;
    return result;
}

const KernelOptions& options_of(const Task& task) {
    static constexpr KernelOptions defaults;
    const KernelOptions* given = task.is<Kernel>() ? KernelSpec::of(task).options : nullptr;
    return given != nullptr ? *given : defaults;
}

Region ordered_elements(const BufferState& buffer, const FootprintRule& footprint, const Chunk& all,
                        bool grid_from_list) {
    if (buffer.is_list) return History::everything;
    if (grid_from_list && footprint.kind() != FootprintKind::region) return buffer.layout.all();
    const Region region = footprint.of(all, buffer.layout);
    return region.form == Region::Form::periodic ? buffer.layout.hull(region) : region;
}

void add_access(Task& task, BufferState& buffer, AccessMode mode, const Region& elements, const AccessDetail& detail,
                int parameter) {
    const FootprintRule& rule = detail.footprint;
    TaskAccess access{.history = &buffer,
                      .span = buffer.layout.span(elements),
                      .mode = mode,
                      .kind = rule.kind(),
                      .halo = static_cast<std::uint8_t>(rule.halo(0).before),
                      .is_box = !elements.is_run() && !elements.empty(),
                      .parameter = static_cast<std::uint8_t>(parameter)};
    const Sides halo{access.halo};
    if (rule.kind() == FootprintKind::function || (buffer.is_list && rule.kind() == FootprintKind::region) ||
        rule.halo(0) != halo || rule.halo(1) != halo || rule.halo(2) != halo || rule.is_periodic() ||
        detail.most_per_item != 0 || detail.reduction != nullptr) {
        ArenaArray<AccessDetail>& details = task.open_options().details;
        AccessDetail& added = details.push_back(task.arena, detail);
        if (detail.reduction != nullptr) added.reduction = &task.arena.make<Reduction>(*detail.reduction);
        access.detail = details.size() & (most_accesses - 1);
    }
    task.accesses.push_back(task.arena, access);
}

AccessDetail detail_of(const Task& task, const TaskAccess& access) {
    if (access.detail != 0) return task.options->details[access.detail - 1];
    if (access.kind == FootprintKind::region) return {FootprintRule{access.history->region_of(access)}};
    return {FootprintRule{access.kind, access.halo, access.halo, access.halo}};
}

void count_queued(const Task& task, int change) {
    for (const TaskAccess& access : task.accesses) {
        // What is appended to is never fetched, and may be the task's own.
        if (access.mode != AccessMode::append)
            BufferState::of(access).queued_kernels.fetch_add(change, std::memory_order_relaxed);
    }
}

}  // namespace tandem::detail
