#include <tandem/engine/locality.hpp>
#include <tandem/scheduler/transfer_costs.hpp>

#include <algorithm>
#include <limits>

namespace tandem::detail {
namespace {

Operand operand_of(const Argument& argument, Range footprint) {
    return {.reuse = argument.reuse,
            .queued_kernels = argument.buffer().queued_kernels.load(std::memory_order_relaxed),
            .element_bytes = argument.buffer().element_bytes,
            .elements = footprint,
            .reads = argument.fetches_values(),
            .writes = argument.mode != AccessMode::read,
            .follows_chunk = argument.footprint.follows_chunk(),
            .separates_chunks = argument.footprint.separates_chunks()};
}

/// What running the task on `device` costs the next kernel that uses the data of `argument`.
double harm_to_anchor(const Work& work, const Argument& argument, const Habits& habits, Index bytes,
                      const DeviceCosts& link, DeviceId device) {
    const bool stays_with_kernels =
        argument.mode == AccessMode::read ? habits.reuse.is_kernel_output() : !habits.reuse.is_read_next();
    if (!stays_with_kernels) return 0;
    const double hand_over = link.overhead(DeviceKind::gpu) + link.transfer_seconds(bytes, device != cpu_device);
    return std::min(hand_over, habits.anchor.most_harm(work.code, device));
}

bool suits_zero_copy(const TaskAccess& access, const Reuse& reuse) {
    const BufferState& buffer = BufferState::of(access);
    // Only with `each` is it likely that an element crosses the link just once. Two accesses of one buffer must see the
    // same memory.
    return buffer.storage.placement == Placement::automatic && !buffer.is_list && !access.has_twin &&
           access.kind == FootprintKind::each && access.halo == 0 && access.detail == 0 &&
           reuse.suits_zero_copy(buffer.layout.shape.size() * buffer.element_bytes, access.mode != AccessMode::read);
}

/// Under the storage's lock.
Space space_of(const Argument& argument, DeviceId device) {
    return argument.from_host ? host_space : argument.buffer().memory.home_of(argument.buffer().storage, device);
}

/// Under the storage's lock.
void note_layout(const Split& split, bool has_ended, Habits& habits) {
    habits.layout.clear();
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        habits.layout.resize(split.candidate(slot).device + 1);
        habits.layout.back() = has_ended ? split.result(slot).share : split.planned_share(slot);
    }
    if (habits.layout[cpu_device] == 1) habits.layout.clear();  // It is all on the host.
}

}  // namespace

bool choose_serving(Work& work) {
    bool any = false;
    for (Argument& argument : work.arguments) {
        const Placement placement = argument.buffer().storage.placement;
        argument.from_host = suits_zero_copy(argument, argument.reuse);
        any |= argument.from_host || (placement != Placement::automatic && placement != Placement::mirrored);
    }
    return any;
}

bool is_likely_zero_copy(const TaskAccess& access) {
    const Memory::Lock lock{BufferState::of(access).storage.lock};
    return suits_zero_copy(access, BufferState::of(access).habits.reuse);
}

Whereabouts::Whereabouts(const Work& work) : work_(work) {
    if (work.candidates.back().device == cpu_device) return;
    for (const Argument& argument : work.parameters()) {
        BufferState& buffer = argument.buffer();
        const Region region = work.footprint_of(argument, work.all_slices());
        footprints_.push_back(Range{0, argument.layout.count(region)}.shifted(argument.layout.span(region).first));
        const Memory::Lock lock = buffer.lock_storage();
        habits_.push_back(buffer.habits);
        for (const Candidate& candidate : work.candidates) {
            const Space space = space_of(argument, candidate.device);
            places_.push_back(
                {space == host_space, argument.fetches_values() ? buffer.storage.missing_bytes(region, space) : 0});
        }
    }
}

void Whereabouts::add_transfer_costs(std::size_t slot, const DeviceCosts& link, Index memory_bytes,
                                     Candidate& candidate) const {
    TransferCosts costs{candidate, link, work_.is_divisible};
    for (std::size_t position = 0; position < footprints_.size(); ++position) {
        const Argument& argument = work_.arguments[position];
        const Operand operand = operand_of(argument, footprints_[position]);
        const Place& place = places_[position * work_.candidates.size() + slot];
        costs.add(operand, place.is_on_host, place.missing_bytes);

        const bool by_chunk = work_.is_divisible && operand.follows_chunk;
        const Habits& habits = habits_[position];
        candidate.overhead_seconds +=
            harm_to_anchor(work_, argument, habits, by_chunk ? 0 : operand.bytes(), link, candidate.device);
        if (by_chunk && operand.reads && habits.reuse.is_kernel_output() &&
            std::ssize(habits.layout) > candidate.device)
            candidate.previous_share = habits.layout[candidate.device];
    }
    costs.conclude(memory_bytes);
}

double Whereabouts::exchange_seconds(const DeviceCosts& link) const {
    ExchangeCosts costs{link};
    for (std::size_t position = 0; position < footprints_.size(); ++position)
        costs.add(operand_of(work_.arguments[position], footprints_[position]));
    double seconds = costs.seconds();
    for (const Argument& argument : work_.parameters()) {
        if (argument.mode == AccessMode::reduce)
            seconds += link.transfer_seconds(argument.span.size() * argument.buffer().element_bytes, true);
    }
    return seconds;
}

bool works_in_host_memory(const Work& work, DeviceId device) {
    return std::ranges::all_of(work.parameters(), [&](const Argument& argument) {
        const Memory::Lock lock{argument.buffer().storage.lock};
        return space_of(argument, device) == host_space;
    });
}

void note_kernel_uses(Work& work) {
    constexpr double unknown = std::numeric_limits<double>::infinity();
    DeviceId fastest = cpu_device;
    double seconds[2] = {unknown, unknown};  // On the fastest device, and on the next.
    for (std::size_t slot = 0; slot < work.split.slots(); ++slot) {
        const Candidate& candidate = work.split.candidate(slot);
        const double own = candidate.alone_seconds.value_or(candidate.shared_seconds.value_or(unknown));
        if (own < seconds[0]) fastest = candidate.device;
        seconds[1] = std::min(seconds[1], std::max(seconds[0], own));
        seconds[0] = std::min(seconds[0], own);
    }
    // A kernel that is split has its data on several devices.
    const bool has_home = seconds[1] != unknown && work.split.sole_slot();
    for (Argument& argument : work.arguments) {
        const Memory::Lock lock{argument.buffer().storage.lock};
        Habits& habits = argument.buffer().habits;
        const bool writes = argument.mode != AccessMode::read;
        argument.host_reads_next = writes && habits.reuse.is_read_next() ? habits.reuse.host_reads() : Range{};
        habits.reuse.kernel_used(writes);
        if (work.options.grid_from_list && &argument == &work.arguments.back()) return;
        if (writes) note_layout(work.split, false, habits);
        has_home ? habits.anchor.note_plan(work.code, fastest, seconds[1] - seconds[0])
                 : habits.anchor.note_use(work.code);
    }
}

void note_host_use(const TaskAccess& access, const Region& elements) {
    const Layout& layout = access.history->layout;
    Reuse& reuse = BufferState::of(access).habits.reuse;
    if (access.fetches_values()) reuse.host_read(layout.is_contiguous(elements) ? layout.span(elements) : Range{});
    if (access.mode != AccessMode::read) reuse.host_wrote();
}

void note_final_layout(const Work& work) {
    for (const Argument& argument : work.parameters()) {
        const Memory::Lock lock{argument.buffer().storage.lock};
        if (argument.mode != AccessMode::read) note_layout(work.split, true, argument.buffer().habits);
    }
}

Range wanted_by_host(const Work& work, const Argument& argument) {
    Range wanted = argument.host_reads_next;
    work.task->visit_successors([&](const Edge& edge) {
        if (edge.reason() == Reason::order || edge.successor().is<Kernel>()) return;
        for (const TaskAccess& theirs : edge.successor().accesses) {
            if (theirs.history != argument.history || !theirs.reads_values()) continue;
            const Region region = theirs.history->region_of(theirs);
            if (argument.layout.is_contiguous(region)) wanted = wanted.hull(theirs.span);
            if (!argument.buffer().is_list && argument.layout.contains(region, argument.ordered()))
                wanted = wanted.hull(argument.span);
        }
    });
    return wanted;
}

}  // namespace tandem::detail
