#include <tandem/engine/appends.hpp>

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// A chunk seldom appends more elements than it has items, or reads from one buffer. That is the first guess for one
/// without a bound, within these limits; the last is a part of the device's free memory.
constexpr Index least_room = 256;
constexpr Index most_guessed_bytes = Index{16} << 20;
constexpr Index guessed_memory_divisor = 4096;
/// The host keeps little pinned memory in reserve, and pinning more takes milliseconds. So there a new list gets room
/// for only an element an item, and a used one for so many times its longest segment.
constexpr Index likely_growth = 8;
/// A bound that would take more is treated as no bound.
constexpr Index max_bounded_bytes = Index{1} << 30;
/// A segment that wastes more than this, and most of itself, is copied to one of the right size.
constexpr Index max_wasted_bytes = Index{1} << 20;

Block block_in(const Run& run, Index bytes, Space wanted) {
    bool on_host = wanted == host_space;
    return reachable_block(*run.memory, run.device, bytes, on_host);
}

Fence copy_in(Stream& stream, void* to, const void* from, ByteRows rows) {
    const std::lock_guard lock{stream.device().lock()};
    return stream.copy(to, from, rows, nullptr);
}

/// What a bound is counted by: the items of the chunk or, if it drains a list, its elements.
Index appenders_of(const Run& run) {
    return run.launch.chunk().size() / std::max(run.work->options.items_per_element, 1);
}

/// The most that the chunk may append, or nothing without a bound.
std::optional<Index> bound_of(const Run& run, const Argument& argument) {
    Index bound = 0;
    if (argument.most_per_item == 0 || __builtin_mul_overflow(appenders_of(run), argument.most_per_item, &bound))
        return std::nullopt;
    return bound;
}

Index guess_room(const Run& run, const BufferState& list) {
    Index most = run.launch.chunk().size();
    for (const Binding& binding : run.bindings) most = std::max(most, binding.appends ? 0 : binding.window.size());
    const Index free_bytes = list.memory.allocator().free_bytes(run.device);
    return std::max(least_room, std::min(most, std::min(most_guessed_bytes, free_bytes / guessed_memory_divisor) /
                                                   list.element_bytes));
}

/// Under the list's lock.
Index room_for(const Run& run, const BufferState& list, Index guess, bool is_on_host) {
    const Index most = list.most_appended.value_or(0);
    const Index likely = std::max(list.most_appended ? likely_growth * most : run.launch.chunk().size(),
                                  max_wasted_bytes / list.element_bytes);
    return std::max(is_on_host ? std::min(guess, likely) : guess, most + most / 4);
}

std::shared_ptr<Segment> make_segment(const Run& run, const Argument& argument) {
    BufferState& list = argument.buffer();
    auto segment = std::make_shared<Segment>();
    const std::optional<Index> bound = bound_of(run, argument);
    segment->is_bounded = bound && *bound <= max_bounded_bytes / list.element_bytes;
    const Index guess = guess_room(run, list);
    {
        const std::lock_guard list_lock{list.list_lock};
        const Memory::Lock lock = list.lock_storage();
        segment->is_on_host = list.memory.home_of(list.storage, run.device) == host_space;
        segment->room = segment->is_bounded ? *bound : room_for(run, list, guess, segment->is_on_host);
    }
    segment->elements =
        reachable_block(list.memory, run.device, segment->room * list.element_bytes, segment->is_on_host);
    segment->counter = block_in(run, sizeof(Index), run.device);
    segment->counted = block_in(run, sizeof(Index), host_space);
    return segment;
}

void save_or_restore_updates(Run& run, Stream& stream) {
    run.backups.resize(run.uses.size());
    for (std::size_t position = 0; position < run.uses.size(); ++position) {
        const Use& use = run.uses[position];
        Block& backup = run.backups[position];
        if (use.mode == AccessMode::read || !needs_values(use.mode) || use.region.empty()) continue;
        const Storage& storage = *use.storage;
        const Range span = storage.layout.span(use.region);
        const bool restores = static_cast<bool>(backup);
        run.memory->prepare_for_copies(use, run.device);
        if (!restores) backup = block_in(run, span.size() * storage.element_bytes, run.device);
        use.visit_touches([&](const Touch& touch) {
            storage.layout.visit_rows(touch.box, [&](Rows rows) {
                const Index skipped = (rows.first - span.first) * storage.element_bytes;
                copy_in(stream, (restores ? use.address : backup.data()) + skipped,
                        (restores ? backup.data() : use.address) + skipped, storage.bytes_of(rows));
            });
        });
    }
}

/// Calls `function(position, Segment&, BufferState& list)` for each segment of the run, under the list's lock.
template <class Function>
void visit_segments(const Run& run, Function function) {
    for (std::size_t position = 0; position < run.segments.size(); ++position) {
        if (!run.segments[position]) continue;
        BufferState& list = run.work->arguments[position].buffer();
        const std::lock_guard list_lock{list.list_lock};
        function(position, *run.segments[position], list);
    }
}

void check_bound(const Run& run, std::size_t position, Index count) {
    const Argument& argument = run.work->arguments[position];
    if (count <= bound_of(run, argument).value_or(count)) return;
    throw Error(std::to_string(appenders_of(run)) + " items appended " + std::to_string(count) +
                " elements, though the access promised at_most(" + std::to_string(argument.most_per_item) + ")");
}

void join_piles(Run& run) {
    for (int position = 0; position < std::ssize(run.bindings); ++position) {
        if (!run.bindings[position].appends) continue;
        BufferState& list = run.work->arguments[position].buffer();
        const std::span<const std::span<const std::byte>> piles = run.job.piles().of(position);
        Index bytes = 0;
        for (const std::span<const std::byte> pile : piles) bytes += std::ssize(pile);
        check_bound(run, position, bytes / list.element_bytes);
        const std::lock_guard list_lock{list.list_lock};
        list.memory.append(list.storage, piles);
    }
}

void join_segment(const Run& run, Segment& segment, BufferState& list) {
    Memory& memory = list.memory;
    const Index bytes = segment.count() * list.element_bytes;
    const std::span<const std::byte> elements{segment.elements.data(), static_cast<std::size_t>(bytes)};
    if (segment.is_on_host) return memory.append(list.storage, {&elements, 1});

    const bool wasteful = bytes > 0 && segment.elements.bytes() > 4 * bytes + max_wasted_bytes;
    Block fitted = wasteful ? memory.allocator().on_device(run.device, bytes) : Block{};
    if (!fitted) return memory.append(list.storage, std::move(segment.elements), segment.count(), run.fence);
    Stream& stream = *run.fence.stream->device().streams()[Accelerator::upload_stream];
    const Fence copied = copy_in(stream, fitted.data(), segment.elements.data(), {bytes});
    memory.allocator().retire(std::move(segment.elements), run.device, {copied});
    memory.append(list.storage, std::move(fitted), segment.count(), copied);
}

}  // namespace

void clear_appended_lists(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        if (access.mode != AccessMode::append || !access.finds_cleared) continue;
        BufferState& list = BufferState::of(access);
        const std::lock_guard list_lock{list.list_lock};
        list.memory.clear(list.storage);
        list.uncounted.reset();
    }
}

void open_segments(Run& run, Stream& stream) {
    bool may_overflow = false;
    for (std::size_t position = 0; position < run.bindings.size(); ++position) {
        Binding& binding = run.bindings[position];
        if (!binding.appends) continue;
        run.segments.resize(run.bindings.size());
        const Segment& segment = *(run.segments[position] = make_segment(run, run.work->arguments[position]));
        binding.data = segment.elements.data();
        binding.window = {0, segment.room};
        binding.count = segment.count_on_device();
        may_overflow |= !segment.is_bounded;
        const std::lock_guard lock{stream.device().lock()};
        stream.fill(segment.counter.data(), {}, {sizeof(Index)});
    }
    if (may_overflow) save_or_restore_updates(run, stream);
}

bool close_segments(Run& run, Stream& stream) {
    if (run.segments.empty()) return true;
    bool adoptable = run.is_whole();
    visit_segments(run, [&](std::size_t, Segment& segment, const BufferState& list) {
        run.fence = copy_in(stream, segment.counted.data(), segment.counter.data(), {sizeof(Index)});
        adoptable &= segment.is_bounded && !segment.is_on_host && list.storage.size == 0;
    });
    if (!adoptable) return false;
    visit_segments(run, [&](std::size_t position, Segment& segment, BufferState& list) {
        list.memory.append(list.storage, std::move(segment.elements), segment.room, run.fence);
        segment.is_adopted = true;
        list.uncounted = run.segments[position];
        const Memory::Lock lock{list.storage.lock};
        list.storage.keeps_windows = true;
    });
    return true;
}

void count_adopted_segments(Run& run) {
    visit_segments(run, [&](std::size_t, const Segment& segment, BufferState& list) {
        // A task that was chained behind this one may have cleared the list already.
        if (list.uncounted.get() != &segment) return;
        list.uncounted.reset();
        const bool is_counted = run.fence.reached() && segment.count() <= segment.room;
        list.memory.truncate(list.storage, is_counted ? segment.count() : 0);
    });
}

bool has_overflowed(const Run& run) {
    bool overflowed = false;
    visit_segments(run, [&](std::size_t, const Segment& segment, BufferState& list) {
        if (segment.is_bounded) return;
        list.most_appended = std::max(list.most_appended.value_or(0), segment.count());
        overflowed |= segment.count() > segment.room;
    });
    return overflowed;
}

void join_lists(Run& run) {
    if (run.device == cpu_device && run.job.piles().is_open()) join_piles(run);
    visit_segments(run, [&](std::size_t position, Segment& segment, BufferState& list) {
        check_bound(run, position, segment.count());
        if (!segment.is_adopted) join_segment(run, segment, list);
    });
}

void turn_work_list(Work& work) {
    BufferState& list = work.arguments[0].buffer();
    const std::lock_guard list_lock{list.list_lock};
    list.memory.move(work.arguments[1].buffer().storage, list.storage);
    for (Argument& argument : work.arguments) {
        // The next round builds on this one.
        if (argument.mode == AccessMode::write || argument.mode == AccessMode::overwrite)
            argument.mode = AccessMode::update;
    }
}

}  // namespace tandem::detail
