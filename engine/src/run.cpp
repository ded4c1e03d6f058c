#include <tandem/engine/cutting.hpp>
#include <tandem/engine/run.hpp>
#include <tandem/tasks/ready_lists.hpp>

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// Whether this chunk, by itself, sets all of its footprint and has no use for what was there.
bool overwrites_all(const Run& run, const Argument& argument) {
    const Work& work = *run.work;
    const auto meets = [&](const Argument& other) {
        return &other != &argument && other.history == argument.history && other.elements.overlaps(argument.elements);
    };
    return !run.shares_writes && !work.is_draining() && work.uncounted_grid() == nullptr &&
           argument.footprint.is_dense(work.geometry.grid, argument.shape) &&
           (!argument.has_twin || std::ranges::none_of(work.arguments, meets));
}

Use use_of(const Run& run, const Argument& argument, Range footprint) {
    BufferState& buffer = argument.buffer();
    if (argument.mode == AccessMode::append) return {&buffer.storage, {}, AccessMode::update};
    if (argument.mode == AccessMode::reduce)
        return {&buffer.storage, {0, run.fills_totals ? buffer.element_bytes : 0}, AccessMode::overwrite};
    const bool keeps_some = argument.mode == AccessMode::overwrite && !overwrites_all(run, argument);
    return {&buffer.storage, buffer.bytes_of(footprint), keeps_some ? AccessMode::write : argument.mode,
            argument.from_host};
}

}  // namespace

void Run::open(Work& of, DeviceId on, Range chunk) {
    work = &of;
    device = on;
    slices = chunk;
    launch = {.code = of.code,
              .kernel = of.body,
              .geometry = of.geometry,
              .slices = chunk,
              .binding_count = static_cast<int>(of.parameters().size()),
              .urgent = is_urgent(*of.task),
              .reproducible = of.options.is_reproducible,
              .temporaries = this,
              .name = of.task->label()};
    if (const Segment* grid = of.uncounted_grid()) launch.length_on_device = grid->count_on_device();
    fills_totals = of.task->is<HostTask>() || (on != cpu_device && !of.is_draining() && is_whole());
    shares_writes = detail::shares_writes(of, chunk);
    uses.clear();
    footprints.clear();
    for (const Argument& argument : of.parameters()) {
        const Range footprint = footprints.emplace_back(of.footprint_of(argument, chunk));
        // The task was ordered among the others by those elements alone.
        if (!argument.elements.contains(footprint)) {
            throw Error("the footprint function of access " + std::to_string(footprints.size()) + " of " +
                        of.task->description() + " gives a chunk elements that it did not give the whole grid");
        }
        uses.push_back(use_of(*this, argument, footprint));
    }
}

void Run::bind() {
    bindings.clear();
    for (const Argument& argument : work->parameters()) {
        const Shape shape = indexing_shape(work->geometry.grid, argument.shape);
        bindings.push_back({.data = uses[bindings.size()].address,
                            .window = footprints[bindings.size()],
                            .extents = {shape[0], shape[1], shape[2]},
                            .count = argument.uncounted ? argument.uncounted->count_on_device() : nullptr,
                            .rule = argument.reduction != nullptr ? argument.reduction->rule : nullptr,
                            .appends = argument.mode == AccessMode::append});
    }
    launch.bindings = bindings.data();
}

void Run::close() {
    checks.clear();
    reports = {};
    segments.clear();
    backups.clear();
    totals.clear();
    temporaries.clear();
    job.piles().close();
}

void* Run::allocate_temporary(Index bytes) {
    if (bytes < 0) throw UsageError("a native body asked for a negative amount of memory");
    bool on_host = false;
    return temporaries.emplace_back(reachable_block(*memory, device, std::max<Index>(bytes, 1), on_host)).data();
}

Block reachable_block(Memory& memory, DeviceId device, Index bytes, bool& on_host) {
    Allocator& allocator = memory.allocator();
    Block block = on_host ? Block{} : allocator.on_device(device, bytes);
    on_host = !block;
    return on_host ? allocator.pinned(bytes, device) : std::move(block);
}

}  // namespace tandem::detail
