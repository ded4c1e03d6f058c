#include "engine/locality.hpp"

#include <tandem/scheduler/transfer_costs.hpp>

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <limits>

namespace tandem::detail {
namespace {

std::span<const TaskAccess> parameters_of(const Task& task) {
    return {task.accesses.data(), static_cast<std::size_t>(task.parameter_count())};
}

Range elements_of(const Task& task, const TaskAccess& access) {
    const Shape& grid = task.geometry.grid;
    return access.mode == AccessMode::append ? Range{} : access.footprint.of({grid, {0, grid.slices()}}, access.shape);
}

bool is_host_work(const Task& task) {
    return task.kind == TaskKind::host_task || task.kind == TaskKind::host_turn;
}

Operand operand_of(const Task& task, const TaskAccess& access) {
    const BufferState& buffer = *access.buffer;
    return {.reuse = buffer.reuse,
            .queued_kernels = buffer.queued_kernels,
            .element_bytes = buffer.element_bytes,
            .elements = elements_of(task, access),
            .reads = access.fetches_values(),
            .writes = access.mode != AccessMode::read,
            .follows_chunk = access.footprint.follows_chunk(),
            .separates_chunks = access.footprint.separates_chunks()};
}

/// What running the task on `device` costs the next kernel that uses the data of `access`.
double harm_to_anchor(const Task& task, const TaskAccess& access, Index bytes, const DeviceCosts& link,
                      DeviceId device) {
    const BufferState& buffer = *access.buffer;
    const bool stays_with_kernels =
        access.mode == AccessMode::read ? buffer.reuse.is_kernel_output() : !buffer.reuse.is_read_next();
    if (!stays_with_kernels) return 0;
    const double hand_over = link.overhead(DeviceKind::gpu) + link.transfer_seconds(bytes, device != cpu_device);
    return std::min(hand_over, buffer.anchor.most_harm(task.code, device));
}

}  // namespace

bool choose_serving(Task& task) {
    bool any = false;
    for (TaskAccess& access : task.accesses) {
        const BufferState& buffer = *access.buffer;
        const Storage& storage = buffer.storage;
        // Only with `each` is it likely that an element crosses the link just once.
        access.from_host = storage.placement == Placement::automatic && !buffer.is_list &&
                           access.footprint.kind() == FootprintKind::each && !access.footprint.has_halo() &&
                           buffer.reuse.suits_zero_copy(storage.bytes, access.mode != AccessMode::read);
        any |=
            access.from_host || (storage.placement != Placement::automatic && storage.placement != Placement::mirrored);
    }
    // Two accesses of one buffer must see the same memory.
    for (TaskAccess& access : task.accesses) {
        access.from_host =
            access.from_host && std::ranges::count(task.accesses, access.buffer, &TaskAccess::buffer) == 1;
    }
    return any;
}

void add_transfer_costs(const Task& task, const Memory& memory, const DeviceCosts& link, bool divisible,
                        Candidate& candidate) {
    TransferCosts costs{candidate, link, divisible};
    for (const TaskAccess& access : parameters_of(task)) {
        const BufferState& buffer = *access.buffer;
        const Operand operand = operand_of(task, access);
        const Space space = access.from_host ? host_space : memory.home_of(buffer.storage, candidate.device);
        costs.add(operand, space == host_space,
                  operand.reads ? buffer.storage.missing_bytes(buffer.bytes_of(operand.elements), space) : 0);

        const bool by_chunk = divisible && operand.follows_chunk;
        candidate.overhead_seconds +=
            harm_to_anchor(task, access, by_chunk ? 0 : operand.bytes(), link, candidate.device);
        if (by_chunk && operand.reads && buffer.reuse.is_kernel_output() &&
            std::ssize(buffer.layout) > candidate.device)
            candidate.previous_share = buffer.layout[candidate.device];
    }
    costs.conclude(candidate.device != cpu_device ? memory.allocator().device(candidate.device).info().memory_bytes
                                                  : 0);
}

double exchange_seconds(const Task& task, const DeviceCosts& link) {
    ExchangeCosts costs{link};
    for (const TaskAccess& access : parameters_of(task)) costs.add(operand_of(task, access));
    return costs.seconds();
}

bool works_in_host_memory(const Task& task, const Memory& memory, DeviceId device) {
    return std::ranges::all_of(parameters_of(task), [&](const TaskAccess& access) {
        return access.from_host || memory.home_of(access.buffer->storage, device) == host_space;
    });
}

void note_uses(Task& task) {
    for (TaskAccess& access : task.accesses) {
        Reuse& reuse = access.buffer->reuse;
        const bool writes = access.mode != AccessMode::read;
        if (is_host_work(task)) {
            if (access.fetches_values()) reuse.host_read(elements_of(task, access));
            if (writes) reuse.host_wrote();
        } else {
            access.host_reads_next = writes && reuse.is_read_next() ? reuse.host_reads() : Range{};
            reuse.kernel_used(writes);
        }
    }
}

void note_layout(const Task& task, bool has_ended) {
    const Split& split = task.split;
    for (const TaskAccess& access : parameters_of(task)) {
        if (access.mode == AccessMode::read) continue;
        std::vector<double>& layout = access.buffer->layout;
        layout.clear();
        if (task.is_routine()) {
            layout.resize(task.routine_device + 1);
            layout.back() = 1;
            continue;
        }
        for (std::size_t slot = 0; slot < split.slots(); ++slot) {
            layout.resize(split.candidate(slot).device + 1);
            layout.back() = has_ended ? split.result(slot).share : split.planned_share(slot);
        }
        if (layout[cpu_device] == 1) layout.clear();  // It is all on the host.
    }
}

void note_anchors(const Task& task) {
    constexpr double unknown = std::numeric_limits<double>::infinity();
    DeviceId fastest = cpu_device;
    double seconds[2] = {unknown, unknown};  // On the fastest device, and on the next.
    for (std::size_t slot = 0; !task.is_routine() && slot < task.split.slots(); ++slot) {
        const Candidate& candidate = task.split.candidate(slot);
        const double own = candidate.alone_seconds.value_or(candidate.shared_seconds.value_or(unknown));
        if (own < seconds[0]) fastest = candidate.device;
        seconds[1] = std::min(seconds[1], std::max(seconds[0], own));
        seconds[0] = std::min(seconds[0], own);
    }
    // A kernel that is split has its data on several devices.
    const bool has_home = seconds[1] != unknown && task.split.sole_slot();
    for (const TaskAccess& access : parameters_of(task)) {
        Anchor& anchor = access.buffer->anchor;
        has_home ? anchor.note_plan(task.code, fastest, seconds[1] - seconds[0]) : anchor.note_use(task.code);
    }
}

Range wanted_by_host(const Task& task, const TaskAccess& access) {
    Range wanted = access.host_reads_next;
    for (const Task::Edge& edge : task.successors) {
        if (!edge.reads_result || !is_host_work(*edge.successor)) continue;
        for (const TaskAccess& theirs : edge.successor->accesses) {
            if (theirs.buffer == access.buffer && theirs.reads_values()) wanted = wanted.hull(theirs.ordered_elements);
        }
    }
    return wanted;
}

}  // namespace tandem::detail
