#include <tandem/scheduler/habits.hpp>
#include <tandem/scheduler/transfer_costs.hpp>

namespace tandem::detail {

Range Habits::note_kernel(bool writes, Index queued, Index bytes, double advantage_seconds) {
    const Range read_next = writes && reuse.is_read_next(queued) ? reuse.host_reads() : Range{};
    reuse.kernel_used(writes, pull_of(advantage_seconds, bytes));
    return read_next;
}

void Habits::note_writer(const Plan& plan) {
    if (!plan.choice.price_seconds) reuse.written_on(plan.split.planned_devices());
    set_layout(plan.split, false);
}

void Habits::set_layout(const Split& split, bool has_ended) {
    layout_.clear();
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        layout_.resize(split.candidate(slot).device + 1);
        layout_.back() = has_ended ? split.result(slot).share : split.planned_share(slot);
    }
    if (layout_[cpu_device] == 1) layout_.clear();
}

}  // namespace tandem::detail
