#include <tandem/engine/locality.hpp>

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
            .separates_chunks = argument.footprint.separates_chunks(),
            .is_reduced = argument.mode == AccessMode::reduce};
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

Whereabouts::Whereabouts(const Work& work, Facts& facts) {
    const DeviceId last = facts.devices.back().device;
    if (last == cpu_device && !facts.work.expects_devices) return;
    for (const Argument& argument : work.parameters()) {
        BufferState& buffer = argument.buffer();
        const Region region = work.footprint_of(argument, work.all_slices());
        Operand& operand = operands.emplace_back(
            operand_of(argument, Range{0, argument.layout.count(region)}.shifted(argument.layout.span(region).first)));
        const Memory::Lock lock = buffer.lock_storage();
        operand.is_pinned = last != cpu_device && buffer.memory.is_pinned(buffer.storage, last);
        for (const Eligible& eligible : facts.devices) {
            const Space space = space_of(argument, eligible.device);
            places.push_back({space == host_space,
                              argument.fetches_values() ? buffer.storage.missing_bytes(region, space) : 0,
                              buffer.habits.written_share(eligible.device)});
        }
    }
    facts.operands = {operands.data(), operands.size()};
    facts.places = {places.data(), places.size()};
}

bool works_in_host_memory(const Work& work, DeviceId device) {
    return std::ranges::all_of(work.parameters(), [&](const Argument& argument) {
        const Memory::Lock lock{argument.buffer().storage.lock};
        return space_of(argument, device) == host_space;
    });
}

void note_kernel_uses(Work& work, double advantage_seconds) {
    for (Argument& argument : work.arguments) {
        const Memory::Lock lock{argument.buffer().storage.lock};
        Habits& habits = argument.buffer().habits;
        const bool writes = argument.mode != AccessMode::read;
        const Index queued = argument.buffer().queued_kernels.load(std::memory_order_relaxed);
        const Index elements = argument.span.intersection({0, argument.layout.shape.size()}).size();
        argument.host_reads_next =
            habits.note_kernel(writes, queued, elements * argument.buffer().element_bytes, advantage_seconds);
        if (work.options.grid_from_list && &argument == &work.arguments.back()) return;
        if (writes) habits.note_writer(work.plan);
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
        if (argument.mode != AccessMode::read) argument.buffer().habits.note_layout(work.plan.split);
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
