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

Range footprint_of(const Run& run, const TaskAccess& access) {
    if (access.mode == AccessMode::append) return {};
    return access.uncounted ? Range{0, access.shape.size()} : access.footprint.of(run.launch.chunk(), access.shape);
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
    if (on_host) {
        block = allocator.on_host(bytes);
        allocator.pin(block, device);
    }
    return block;
}

const Segment* uncounted_grid(const Task& task) {
    return task.grid_from_list ? task.accesses.back().uncounted.get() : nullptr;
}

void describe_uses(Run& run) {
    const Task& task = *run.task;
    run.uses.clear();
    run.footprints.clear();
    for (int position = 0; position < task.parameter_count(); ++position) {
        const TaskAccess& access = task.accesses[position];
        Storage& storage = access.buffer->storage;
        const Range footprint = run.footprints.emplace_back(footprint_of(run, access));
        // Elements that the footprint spans but the items may not set must keep their values.
        const bool leaves_gaps =
            access.mode == AccessMode::write &&
            (!access.footprint.is_dense(task.geometry.grid, access.shape) || uncounted_grid(task) != nullptr);
        if (access.mode == AccessMode::reduce) {
            run.uses.push_back({&storage, {0, run.fills_totals ? storage.bytes : 0}, AccessMode::write});
            continue;
        }
        const AccessMode mode = leaves_gaps || access.mode == AccessMode::append ? AccessMode::update : access.mode;
        const Range bytes = access.buffer->bytes_of(footprint).intersection({0, storage.bytes});
        run.uses.push_back({&storage, bytes, mode, access.from_host});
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
                                .appends = access.mode == AccessMode::append,
                                .checked_as = run.launch.violation != nullptr ? position + 1 : 0});
    }
    run.launch.bindings = run.bindings.data();
    run.launch.binding_count = task.parameter_count();
}

SharedFailure missing_input(const Run& run) {
    for (const Use& use : run.uses) {
        if (use.mode == AccessMode::write) continue;
        if (SharedFailure failure = use.storage->failure_in(use.bytes)) return failure;
    }
    return nullptr;
}

std::exception_ptr explain(const Run& run, const std::exception_ptr& cause) {
    try {
        std::rethrow_exception(cause);
    } catch (const OutsideFootprint& outside) {
        const std::string& name = run.task->accesses[outside.access - 1].buffer->name;
        const auto spelled = [](Range range) {
            return "[" + std::to_string(range.first) + ", " + std::to_string(range.last) + ")";
        };
        return std::make_exception_ptr(Error(
            run.task->description() + " touched element " + std::to_string(outside.index) + " of " +
            (name.empty() ? "the buffer" : "buffer " + name) + " in its access " + std::to_string(outside.access) +
            ", outside the footprint " + spelled(outside.footprint) + " of its slices " + spelled(run.launch.slices)));
    } catch (...) {
        return cause;
    }
}

}  // namespace tandem::detail
