#include "engine/appends.hpp"

#include <tandem/queues/error.hpp>

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// The first guess for a chunk without a bound is an element per item, within these limits.
constexpr Index least_room = 256;
constexpr Index most_guessed_room = 65536;
/// A bound that would take more is treated as no bound.
constexpr Index max_bounded_bytes = Index{1} << 30;
/// A segment that wastes more than this, and most of itself, is copied to one of the right size.
constexpr Index max_wasted_bytes = Index{1} << 20;

Block block_in(Memory& memory, DeviceId device, Index bytes, Space wanted) {
    bool on_host = wanted == host_space;
    return reachable_block(memory, device, bytes, on_host);
}

/// What a bound is counted by: the items of the chunk or, if it drains a list, its elements.
Index appenders_of(const Run& run) {
    return run.launch.chunk().size() / std::max(run.task->items_per_element, 1);
}

/// The most that the chunk may append, or nothing without a bound.
std::optional<Index> bound_of(const Run& run, const TaskAccess& access) {
    Index bound = 0;
    if (access.most_per_item == 0 || __builtin_mul_overflow(appenders_of(run), access.most_per_item, &bound)) {
        return std::nullopt;
    }
    return bound;
}

std::shared_ptr<Segment> make_segment(const Run& run, const TaskAccess& access, Memory& memory) {
    const BufferState& list = *access.buffer;
    auto segment = std::make_shared<Segment>();
    const std::optional<Index> bound = bound_of(run, access);
    segment->is_bounded = bound && *bound <= max_bounded_bytes / list.element_bytes;
    const Index guess = std::clamp(run.launch.chunk().size(), least_room, most_guessed_room);
    segment->room = segment->is_bounded ? *bound : std::max(guess, list.most_appended + list.most_appended / 4);
    segment->is_on_host = memory.home_of(list.storage, run.device) == host_space;
    segment->elements = reachable_block(memory, run.device, segment->room * list.element_bytes, segment->is_on_host);
    segment->counter = block_in(memory, run.device, sizeof(Index), run.device);
    segment->counted = block_in(memory, run.device, sizeof(Index), host_space);
    return segment;
}

void save_or_restore_updates(Run& run, Stream& stream, Memory& memory) {
    run.backups.resize(run.uses.size());
    for (std::size_t position = 0; position < run.uses.size(); ++position) {
        const Use& use = run.uses[position];
        Block& backup = run.backups[position];
        if (use.mode == AccessMode::read || !needs_values(use.mode) || use.bytes.empty()) continue;
        if (backup) {
            stream.copy(use.address, backup.data(), use.bytes.size(), nullptr);
        } else {
            backup = block_in(memory, run.device, use.bytes.size(), run.device);
            stream.copy(backup.data(), use.address, use.bytes.size(), nullptr);
        }
    }
}

/// Calls `function(position, Segment&, BufferState& list)` for each segment of the run.
template <class Function>
void visit_segments(const Run& run, Function function) {
    for (std::size_t position = 0; position < run.segments.size(); ++position) {
        if (run.segments[position]) function(position, *run.segments[position], *run.task->accesses[position].buffer);
    }
}

void check_bound(const Run& run, std::size_t position, Index count) {
    const TaskAccess& access = run.task->accesses[position];
    if (count <= bound_of(run, access).value_or(count)) return;
    throw Error(std::to_string(appenders_of(run)) + " items appended " + std::to_string(count) +
                " elements, though the access promised at_most(" + std::to_string(access.most_per_item) + ")");
}

void join_piles(Run& run, Memory& memory) {
    std::vector<Index> counts(run.bindings.size());
    run.piles().visit([&](int position, const Pile& pile) {
        if (!run.bindings[position].appends) return;
        BufferState& list = *run.task->accesses[position].buffer;
        counts[position] += static_cast<Index>(pile.bytes()) / list.element_bytes;
        check_bound(run, position, counts[position]);
        memory.append(list.storage, {pile.data(), pile.bytes()});
    });
}

void join_segment(const Run& run, Segment& segment, BufferState& list, Memory& memory) {
    const Index bytes = segment.count() * list.element_bytes;
    if (segment.is_on_host)
        return memory.append(list.storage, {segment.elements.data(), static_cast<std::size_t>(bytes)});

    const bool wasteful = bytes > 0 && segment.elements.bytes() > 4 * bytes + max_wasted_bytes;
    Block fitted = wasteful ? memory.allocator().on_device(run.device, bytes) : Block{};
    if (!fitted) return memory.append(list.storage, std::move(segment.elements), bytes, run.fence);
    Stream& stream = *run.fence.stream->device().streams()[Accelerator::upload_stream];
    const Fence copied = stream.copy(fitted.data(), segment.elements.data(), bytes, nullptr);
    memory.allocator().retire(std::move(segment.elements), run.device, {copied});
    memory.append(list.storage, std::move(fitted), bytes, copied);
}

}  // namespace

void clear_appended_lists(Task& task, Memory& memory) {
    for (const TaskAccess& access : task.accesses) {
        if (access.mode != AccessMode::append || !access.finds_list_cleared) continue;
        memory.clear(access.buffer->storage);
        access.buffer->uncounted.reset();
    }
}

void open_segments(Run& run, Stream& stream, Memory& memory) {
    bool may_overflow = false;
    for (std::size_t position = 0; position < run.bindings.size(); ++position) {
        Binding& binding = run.bindings[position];
        if (!binding.appends) continue;
        run.segments.resize(run.bindings.size());
        const Segment& segment = *(run.segments[position] = make_segment(run, run.task->accesses[position], memory));
        stream.fill(segment.counter.data(), {}, sizeof(Index));
        binding.data = segment.elements.data();
        binding.window = {0, segment.room};
        binding.count = segment.count_on_device();
        may_overflow |= !segment.is_bounded;
    }
    if (may_overflow) save_or_restore_updates(run, stream, memory);
}

bool close_segments(Run& run, Stream& stream, Memory& memory) {
    if (run.segments.empty()) return true;
    bool adoptable = run.slices.size() == run.task->geometry.grid.slices();
    visit_segments(run, [&](std::size_t, Segment& segment, const BufferState& list) {
        run.fence = stream.copy(segment.counted.data(), segment.counter.data(), sizeof(Index), nullptr);
        adoptable &= segment.is_bounded && !segment.is_on_host && list.storage.bytes == 0;
    });
    if (!adoptable) return false;
    visit_segments(run, [&](std::size_t position, Segment& segment, BufferState& list) {
        memory.append(list.storage, std::move(segment.elements), segment.room * list.element_bytes, run.fence);
        segment.is_adopted = true;
        list.uncounted = run.segments[position];
    });
    return true;
}

bool has_overflowed(const Run& run) {
    bool overflowed = false;
    visit_segments(run, [&](std::size_t, const Segment& segment, BufferState& list) {
        if (segment.is_bounded) return;
        list.most_appended = std::max(list.most_appended, segment.count());
        overflowed |= segment.count() > segment.room;
    });
    return overflowed;
}

void join_lists(Run& run, Memory& memory) {
    if (run.device == cpu_device) {
        if (std::ranges::any_of(run.bindings, &Binding::appends)) join_piles(run, memory);
        return;
    }
    visit_segments(run, [&](std::size_t position, Segment& segment, BufferState& list) {
        check_bound(run, position, segment.count());
        if (!segment.is_adopted) return join_segment(run, segment, list, memory);
        // A task that was chained behind this one may have cleared the list already.
        if (list.uncounted.get() != &segment) return;
        memory.truncate(list.storage, segment.count() * list.element_bytes);
        list.uncounted.reset();
    });
}

void turn_work_list(Task& task, Memory& memory) {
    memory.move(task.accesses[1].buffer->storage, task.accesses[0].buffer->storage);
    for (TaskAccess& access : task.accesses) {
        // The next round builds on this one.
        if (access.mode == AccessMode::write || access.mode == AccessMode::overwrite) access.mode = AccessMode::update;
    }
}

void drop_segments(Run& run, Memory& memory) {
    visit_segments(run, [&](std::size_t, const Segment& segment, BufferState& list) {
        if (list.uncounted.get() != &segment) return;
        memory.truncate(list.storage, 0);
        list.uncounted.reset();
    });
    run.segments.clear();
    run.backups.clear();
    run.totals.clear();
    run.temporaries.clear();
    run.piles().close();
}

}  // namespace tandem::detail
