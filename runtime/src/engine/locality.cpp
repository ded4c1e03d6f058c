#include "engine/locality.hpp"

#include "engine/buffer_state.hpp"

#include <algorithm>
#include <limits>

namespace tandem::detail {
namespace {

/// Up to this size, reaching over the link once is quicker than the latency of a copy.
constexpr Index most_zero_copy_bytes = Index{256} << 10;
/// A device that holds less of a footprint than this holds nothing to speak of.
constexpr double least_resident_share = 0.01;
/// The part of a device's memory that one dispatch may count on, and the chunks that must fit in it together.
constexpr double usable_memory = 0.8;
constexpr double chunks_in_memory = 5;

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

/// Sums up the fetches of one candidate.
class Fetches {
public:
    Fetches(Candidate& candidate, const DeviceCosts& link) : candidate_(candidate), link_(link) {}

    void add(Index bytes, Index missing_bytes, bool to_host, double uses, bool by_chunk) {
        if (missing_bytes == 0) return;
        // A download is a round trip. An upload only goes ahead of the kernel.
        const double latency = link_.overhead(DeviceKind::gpu) / (to_host ? 1 : 2);
        const double missing_seconds = link_.transfer_seconds(missing_bytes, to_host);
        const double resident = 1 - static_cast<double>(missing_bytes) / static_cast<double>(bytes);
        real_seconds_ += missing_seconds;
        divided_seconds_ += missing_seconds / uses;
        candidate_.overhead_seconds += (latency + (by_chunk ? 0 : missing_seconds)) / uses;
        if (!by_chunk) return;
        const double seconds = link_.transfer_seconds(bytes, to_host) / uses;
        if (resident < least_resident_share) {
            candidate_.stream_seconds += seconds;
        } else {
            candidate_.fetch_seconds += seconds;
            resident_seconds_ += seconds * resident;
        }
    }

    void conclude() {
        if (candidate_.fetch_seconds > 0) candidate_.resident_share = resident_seconds_ / candidate_.fetch_seconds;
        if (divided_seconds_ > 0) candidate_.reuse = real_seconds_ / divided_seconds_;
    }

private:
    Candidate& candidate_;
    const DeviceCosts& link_;
    double real_seconds_ = 0;
    double divided_seconds_ = 0;
    double resident_seconds_ = 0;
};

/// The bytes of an output that the host is expected to fetch in the end.
Index bytes_to_return(const BufferState& buffer, Range elements) {
    const Range read_before = buffer.reuse.host_reads();
    if (!read_before.empty()) return buffer.bytes_of(elements.intersection(read_before)).size();
    return buffer.queued_kernels > 1 ? 0 : buffer.bytes_of(elements).size();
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

void limit_chunks(Index fixed_bytes, Index following_bytes, Index memory_bytes, Candidate& candidate) {
    const double usable = usable_memory * static_cast<double>(memory_bytes);
    if (following_bytes == 0 || static_cast<double>(fixed_bytes + following_bytes) <= usable) return;
    // What every chunk needs runs zero-copy if it is too large itself.
    const double left = std::max(usable - static_cast<double>(fixed_bytes), usable / 2);
    candidate.largest_chunk_share = std::min(left / chunks_in_memory / static_cast<double>(following_bytes), 1.0);
}

}  // namespace

bool choose_serving(Task& task) {
    bool any = false;
    for (TaskAccess& access : task.accesses) {
        const BufferState& buffer = *access.buffer;
        const Storage& storage = buffer.storage;
        // Only with `each` is it likely that an element crosses the link just once.
        access.from_host = storage.placement == Placement::automatic && storage.bytes <= most_zero_copy_bytes &&
                           !buffer.is_list && access.footprint.kind() == Footprint::Kind::each &&
                           !access.footprint.has_halo() && buffer.reuse.is_used_once(access.mode != AccessMode::read);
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
    Fetches fetches{candidate, link};
    Index device_bytes[2] = {};  // That every chunk needs, and that follow the chunk.
    for (const TaskAccess& access : parameters_of(task)) {
        const BufferState& buffer = *access.buffer;
        const Range elements = elements_of(task, access);
        const Range bytes = buffer.bytes_of(elements);
        const Space space = access.from_host ? host_space : memory.home_of(buffer.storage, candidate.device);
        const bool by_chunk = divisible && access.footprint.follows_chunk();
        if (access.reads_values()) {
            fetches.add(bytes.size(), buffer.storage.missing_bytes(bytes, space), space == host_space,
                        buffer.reuse.uses_ahead(buffer.queued_kernels), by_chunk);
        }
        candidate.overhead_seconds += harm_to_anchor(task, access, by_chunk ? 0 : bytes.size(), link, candidate.device);
        if (by_chunk && access.reads_values() && buffer.reuse.is_kernel_output() &&
            std::ssize(buffer.layout) > candidate.device) {
            candidate.previous_share = buffer.layout[candidate.device];
        }
        if (space == host_space) continue;
        device_bytes[by_chunk ? 1 : 0] += bytes.size();
        if (const Index returned = access.mode == AccessMode::read ? 0 : bytes_to_return(buffer, elements);
            returned > 0) {
            const double writes = buffer.reuse.writes_ahead();
            (by_chunk ? candidate.return_seconds : candidate.overhead_seconds) +=
                link.transfer_seconds(returned, true) / writes;
            candidate.overhead_seconds += link.overhead(DeviceKind::gpu) / 2 / writes;
        }
    }
    fetches.conclude();
    if (candidate.device != cpu_device) {
        limit_chunks(device_bytes[0], device_bytes[1], memory.allocator().device(candidate.device).info().memory_bytes,
                     candidate);
    }
}

double exchange_seconds(const Task& task, const DeviceCosts& link) {
    const double latency = link.overhead(DeviceKind::gpu);
    double seconds = 0;
    bool breaks_chain = false;
    for (const TaskAccess& access : parameters_of(task)) {
        if (!access.reads_values() || !access.buffer->reuse.is_kernel_output()) continue;
        breaks_chain = true;
        if (access.footprint.separates_chunks()) continue;
        seconds += 2 * latency;
        if (!access.footprint.follows_chunk())
            seconds += link.transfer_seconds(access.buffer->bytes_of(elements_of(task, access)).size(), true);
    }
    // The thread that launches for the accelerator is late for its part of the CPU's.
    return seconds + latency + (breaks_chain ? latency : 0);
}

void note_uses(Task& task) {
    for (TaskAccess& access : task.accesses) {
        Reuse& reuse = access.buffer->reuse;
        const bool writes = access.mode != AccessMode::read;
        if (is_host_work(task)) {
            if (access.reads_values()) reuse.host_read(elements_of(task, access));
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
