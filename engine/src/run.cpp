#include <tandem/engine/cutting.hpp>
#include <tandem/engine/run.hpp>
#include <tandem/tasks/ready_lists.hpp>

#include <algorithm>
#include <memory>
#include <string>

namespace tandem::detail {
namespace {

/// Whether this chunk, by itself, sets all of its footprint and has no use for what was there.
bool overwrites_all(const Run& run, const Argument& argument) {
    const Work& work = *run.work;
    const auto meets = [&](const Argument& other) {
        return &other != &argument && other.history == argument.history && other.span.overlaps(argument.span) &&
               argument.layout.overlap(other.ordered(), argument.ordered());
    };
    return !run.takes_turns && !work.is_draining() && work.uncounted_grid() == nullptr &&
           argument.footprint.is_exact(run.launch.chunk(), argument.layout) &&
           (!argument.has_twin || std::ranges::none_of(work.arguments, meets));
}

Use use_of(const Run& run, const Argument& argument, const Region& footprint) {
    BufferState& buffer = argument.buffer();
    if (argument.mode == AccessMode::append) return {&buffer.storage, {}, AccessMode::update};
    if (argument.mode == AccessMode::reduce)
        return {&buffer.storage, run.fills_totals ? footprint : Region{}, AccessMode::overwrite};
    const bool keeps_some = argument.mode == AccessMode::overwrite && !overwrites_all(run, argument);
    return {&buffer.storage, footprint, keeps_some ? AccessMode::write : argument.mode, argument.from_host};
}

/// Whether all of the task's totals arise on the run's device, one chunk after another.
bool has_all_totals(const Run& run) {
    const Work& work = *run.work;
    if (work.task->is<HostTask>()) return true;
    if (!work.code->reduces || work.is_draining()) return false;
    if (run.device == cpu_device) return work.plan.split.sole_slot() == run.slot && !work.plan.split.needs_reviews();
    // A native body stores its totals, and a chunk that appends may be repeated.
    return run.is_whole() || (work.plan.split.sole_slot() == run.slot && work.code->native == nullptr &&
                              std::ranges::count(work.arguments, AccessMode::append, &Argument::mode) == 0);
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
              .interior = Box{History::everything}.with(1, History::everything).with(2, History::everything),
              .urgent = is_urgent(*of.task),
              .reproducible = of.options.is_reproducible,
              .temporaries = this,
              .name = of.task->label()};
    if (const Segment* grid = of.uncounted_grid()) launch.length_on_device = grid->count_on_device();
    fills_totals = has_all_totals(*this);
    takes_turns = shares_writes(of, chunk);
    passes = false;
    sent_out = {};
    uses.clear();
    footprints.clear();
    for (const Argument& argument : of.parameters()) {
        const Region& footprint = footprints.emplace_back(of.footprint_of(argument, chunk));
        // The task was ordered among the others by those elements alone.
        if (argument.kind == FootprintKind::function && !argument.layout.contains(argument.ordered(), footprint)) {
            throw Error("the footprint function of access " + std::to_string(footprints.size()) + " of " +
                        of.task->description() + " gives a chunk elements that it did not give the whole grid");
        }
        uses.push_back(use_of(*this, argument, footprint));
        if (argument.footprint.is_periodic())
            launch.interior =
                launch.interior.intersection(argument.footprint.interior(launch.chunk(), argument.layout));
    }
}

void Run::let_data_pass() {
    passes = true;
    for (std::size_t position = 0; position < footprints.size(); ++position) {
        const Argument& argument = work->arguments[position];
        // All accesses of one buffer must see the same memory.
        const auto can_pass = [&](const Argument& other) {
            return other.history != argument.history ||
                   (other.footprint.follows_chunk() && !other.footprint.is_periodic() &&
                    other.mode != AccessMode::reduce);
        };
        const Memory::Lock lock{argument.buffer().storage.lock};
        uses[position].passes =
            !argument.buffer().is_list && memory->home_of(argument.buffer().storage, device) == device &&
            (argument.has_twin ? std::ranges::all_of(work->arguments, can_pass) : can_pass(argument));
    }
}

void Run::make_room_for(Range kept) {
    for (std::size_t position = 0; position < footprints.size(); ++position) {
        const Argument& argument = work->arguments[position];
        uses[position].room = argument.layout.span(work->footprint_of(argument, kept));
    }
}

void Run::take_along(Run& run) {
    later.push_back(&run);
    uses.insert(uses.end(), run.uses.begin(), run.uses.end());
}

void Run::bind() {
    const Use* served = uses.data() + footprints.size();
    for (Run* run : later) {
        for (Use& use : run->uses) use.address = served++->address;
        run->bind();
    }
    bindings.clear();
    const Chunk chunk = launch.chunk();
    for (const Argument& argument : work->parameters()) {
        const std::size_t position = bindings.size();
        Binding& binding = bindings.emplace_back(binding_of(footprints[position], argument.layout, chunk));
        binding.data = uses[position].address;
        binding.count = argument.uncounted ? argument.uncounted->count_on_device() : nullptr;
        binding.reduction = argument.reduction;
        binding.parameter = argument.parameter;
        binding.appends = argument.mode == AccessMode::append;
    }
    launch.bindings = bindings.data();
}

Binding binding_of(const Region& footprint, const Layout& layout, const Chunk& chunk) {
    const Shape shape = chunk.grid.dimensions == 1 ? layout.shape : indexing_layout(chunk, layout).shape;
    const Range window = layout.span(footprint);
    return {.window = window,
            .extents = {shape[0], shape[1], shape[2]},
            .gap = static_cast<std::int32_t>(layout.pitch - layout.shape[0]),
            .has_holes = !footprint.is_run() && layout.count(footprint) != window.size()};
}

void Run::open_reports(Index count) {
    reports = memory->allocator().pinned(count * Index{sizeof(Violation)}, device);
    std::uninitialized_value_construct_n(report(0), count);
    launch.report = report(0);
}

void Run::close() {
    checks.clear();
    reports = {};
    segments.clear();
    backups.clear();
    totals.clear();
    temporaries.clear();
    passage.clear();
    later.clear();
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
