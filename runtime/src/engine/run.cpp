#include "engine/run.hpp"

#include <tandem/queues/error.hpp>

#include "engine/buffer_state.hpp"
#include "engine/cutting.hpp"

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// The first slice of a granule that lies at or above `unit`, as the CPU's threads count the run.
Index slice_from(const Run& run, Index unit) {
    const Index granule = granule_of(*run.task);
    Launch one = run.launch;
    one.slices = {0, granule};
    return std::min(run.slices.first + divide_up(unit, one.units(one.code->cpu_body)) * granule, run.slices.last);
}

Range bytes_of(const TaskAccess& access, Range elements) {
    return access.buffer->bytes_of(elements).intersection({0, access.buffer->storage.bytes});
}

/// Whether this chunk, by itself, sets all of its footprint and has no use for what was there.
bool overwrites_all(const Run& run, const TaskAccess& access) {
    const Task& task = *run.task;
    const auto meets = [&](const TaskAccess& other) {
        return &other != &access && other.buffer == access.buffer &&
               other.ordered_elements.overlaps(access.ordered_elements);
    };
    return !run.shares_writes && task.items_per_element == 0 && uncounted_grid(task) == nullptr &&
           access.footprint.is_dense(task.geometry.grid, access.shape) && std::ranges::none_of(task.accesses, meets);
}

AccessMode mode_of(const Run& run, const TaskAccess& access) {
    if (access.mode == AccessMode::append) return AccessMode::update;
    return access.mode == AccessMode::overwrite && !overwrites_all(run, access) ? AccessMode::write : access.mode;
}

}  // namespace

Range Run::unclaimed() const {
    const Index first = Scale{*task}.position_of(slice_from(*this, unclaimed_units().first));
    return {std::clamp(first, positions.first, positions.last), positions.last};
}

Index Run::cut_at(Index position) {
    const Scale scale{*task};
    cut([&](Index unclaimed_unit) {
        const Index least = scale.position_of(slice_from(*this, unclaimed_unit));
        positions.last = std::min(std::max(position, least), positions.last);
        slices.last = scale.slice_at(positions.last);
        Launch kept = launch;
        kept.slices = slices;
        return kept.units(kept.code->cpu_body);
    });
    for (std::size_t index = 0; index < uses.size(); ++index) {
        const TaskAccess& access = task->accesses[index];
        uses[index].bytes = uses[index].bytes.intersection(bytes_of(access, footprint_of(*task, access, slices)));
    }
    return positions.last;
}

void* Run::allocate_temporary(Index bytes) {
    if (bytes < 0) throw UsageError("a native body asked for a negative amount of memory");
    bool on_host = false;
    return temporaries.emplace_back(reachable_block(memory, device, std::max<Index>(bytes, 1), on_host)).data();
}

Block reachable_block(Memory& memory, DeviceId device, Index bytes, bool& on_host) {
    Allocator& allocator = memory.allocator();
    Block block = on_host ? Block{} : allocator.on_device(device, bytes);
    on_host = !block;
    return on_host ? allocator.pinned(bytes, device) : std::move(block);
}

Range footprint_of(const Task& task, const TaskAccess& access, Range slices) {
    if (access.mode == AccessMode::append) return {};
    if (access.uncounted) return {0, access.shape.size()};
    return access.footprint.of({task.geometry.grid, slices}, access.shape);
}

const Segment* uncounted_grid(const Task& task) {
    return task.grid_from_list ? task.accesses.back().uncounted.get() : nullptr;
}

void describe_uses(Run& run) {
    const Task& task = *run.task;
    run.uses.clear();
    run.footprints.clear();
    run.shares_writes = task.kind == TaskKind::kernel && shares_writes(task, run.slices);
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        Storage& storage = access.buffer->storage;
        const Range footprint = run.footprints.emplace_back(footprint_of(task, access, run.slices));
        // The task was ordered among the others by those elements alone.
        if (!access.ordered_elements.contains(footprint)) {
            throw Error("the footprint function of access " + std::to_string(position + 1) + " of " +
                        task.description() + " gives a chunk elements that it did not give the whole grid");
        }
        if (access.mode == AccessMode::reduce) {
            run.uses.push_back({&storage, {0, run.fills_totals ? storage.bytes : 0}, AccessMode::overwrite});
        } else {
            run.uses.push_back({&storage, bytes_of(access, footprint), mode_of(run, access), access.from_host});
        }
    }
}

void bind(Run& run) {
    const Task& task = *run.task;
    run.bindings.clear();
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        const Shape shape = indexing_shape(task.geometry.grid, access.shape);
        run.bindings.push_back({.data = run.uses[position].address,
                                .window = run.footprints[position],
                                .extents = {shape[0], shape[1], shape[2]},
                                .count = access.uncounted ? access.uncounted->count_on_device() : nullptr,
                                .rule = access.reduction >= 0 ? task.reductions[access.reduction].rule : nullptr,
                                .appends = access.mode == AccessMode::append});
    }
    run.launch.bindings = run.bindings.data();
    run.launch.binding_count = task.parameter_count();
}

SharedFailure missing_input(const Run& run) {
    for (const Use& use : run.uses) {
        if (replaces_failures(use.mode)) continue;
        if (SharedFailure failure = use.storage->failure_in(use.bytes)) return failure;
    }
    return nullptr;
}

}  // namespace tandem::detail
