#include <tandem/engine/tiling.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// Whether it only reads and writes through views, and can be cut anywhere.
bool is_plain(const Task& task) {
    const KernelCode& code = *task.code();
    const KernelOptions& options = options_of(task);
    return code.native == nullptr && !code.reduces && !code.takes_lists && !options.grid_from_list &&
           !options.is_fused && !options.is_reproducible && KernelSpec::of(task).scratch_bytes == 0 &&
           code.portable_body == Body::item && code.cpu_body == Body::item;
}

bool have_one_grid(const Task& one, const Task& other) {
    const Geometry first = KernelSpec::of(one).geometry();
    const Geometry second = KernelSpec::of(other).geometry();
    return first.grid.dimensions == second.grid.dimensions &&
           std::ranges::equal(KernelSpec::of(one).grid, KernelSpec::of(other).grid) &&
           first.slicing == second.slicing && std::ranges::equal(first.workgroup, second.workgroup);
}

/// Whether the CPU's threads claim whole slices, within which items may share elements.
bool has_whole_units(const Work& work) {
    return Launch{.code = work.code, .geometry = work.geometry, .slices = {0, work.geometry.slicing.grain}}.units(
               Body::item) == 1;
}

}  // namespace

Tiling::Tiling(const Work& leader, const DeviceInfo& device, const Candidate& candidate)
    : leader_(leader), device_(device) {
    const bool is_cpu = device.id == cpu_device;
    const bool might_pay = is_cpu ? candidate.alone_seconds >= tuning::short_seconds && has_whole_units(leader)
                                  : candidate.fitting_share < 1;
    if (!might_pay || !leader.is_divisible || !try_add(*leader.task)) return;

    Index skew = 0;
    for (Task* next = find_next(*leader.task); next != nullptr && followers_.size() < most_followers && try_add(*next);
         next = find_next(*next)) {
        skew += divide_up(widest_halo_, leader.geometry.slicing.grain) * leader.geometry.slicing.grain;
        // The skew takes room too.
        if (static_cast<double>(skew) >=
            tile_share() * static_cast<double>(leader.geometry.slices()) / tuning::chunks_in_flight)
            break;
        followers_.push_back({next, skew});
    }
    // All data goes in and out, with no overlap, where otherwise what does not fit would do so for each kernel.
    const auto kernels = static_cast<double>(followers_.size() + 1);
    if (is_cpu ? tile_share() * device.compute_units >= 1 : kernels * (1 - candidate.fitting_share) <= 2)
        followers_.clear();
}

double Tiling::tile_share() const {
    double bytes[2] = {0, 1};
    for (const auto& [buffer, usage] : usages_) bytes[usage.is_by_slice ? 1 : 0] += static_cast<double>(usage.bytes);
    if (device_.id == cpu_device) return hardware::core_cache_bytes / bytes[1];
    const double room = std::max(tuning::usable_memory * static_cast<double>(device_.memory_bytes) - bytes[0], 0.0);
    return room / bytes[1] * tuning::chunks_in_flight / (tuning::chunks_in_flight + 1);
}

Range Tiling::skewed(Range tile, Index skew, Index slices) {
    return {tile.first == 0 ? 0 : std::min(tile.first + skew, slices), std::min(tile.last + skew, slices)};
}

/// What is written must be used slice by slice, all along the row.
bool Tiling::try_add(const Task& task) {
    if (!is_plain(task) || !have_one_grid(task, *leader_.task)) return false;
    auto usages = usages_;
    Index widest_halo = widest_halo_;
    for (const TaskAccess& access : task.accesses) {
        const BufferState& buffer = BufferState::of(access);
        if (buffer.is_list || access.kind == FootprintKind::function) return false;
        const FootprintRule footprint = detail_of(task, access).footprint;
        const Sides halo = footprint.halo(leader_.geometry.cut_dimension());
        const bool writes = access.mode != AccessMode::read;
        Usage& usage = usages[access.history];
        usage.bytes = std::max(usage.bytes, access.span.size() * buffer.element_bytes);
        usage.is_written |= writes;
        usage.is_by_slice &= access.kind == FootprintKind::each && !footprint.is_periodic() &&
                             !(footprint.has_halo() && (writes || device_.id == cpu_device));
        if (usage.is_written && !usage.is_by_slice) return false;
        if (device_.id != cpu_device) widest_halo = std::max<Index>({widest_halo, halo.before, halo.after});
    }
    usages_ = std::move(usages);
    widest_halo_ = widest_halo;
    return true;
}

/// A kernel of the same queue that waits for the row alone. It must read what `last` writes, so that a failure reaches
/// it.
Task* Tiling::find_next(Task& last) const {
    const auto is_in_row = [&](const Task* task) {
        return task == leader_.task || std::ranges::count(followers_, task, &Follower::task) > 0;
    };
    Task* found = nullptr;
    last.visit_successors([&](const Edge& edge) {
        Task& next = edge.successor();
        if (edge.reason() != Reason::data || !next.is<Kernel>() || next.state() != State::waiting) return;
        const std::uint64_t counts = next.counts.load(std::memory_order_acquire);
        if (counts > (followers_.size() + 1) * Task::one_predecessor || next.queue.load() != leader_.task->queue.load())
            return;
        std::uint64_t of_row = 0;
        next.visit_predecessors(
            [&](TaskPin earlier, const Edge&) { of_row += is_in_row(&*earlier) ? Task::one_predecessor : 0; });
        if (counts == of_row && !next.has_failed() && !next.is_abandoned()) found = &next;
    });
    return found;
}

}  // namespace tandem::detail
