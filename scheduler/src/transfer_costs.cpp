#include <tandem/scheduler/transfer_costs.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// The bytes of an output that the host is expected to fetch in the end.
Index bytes_to_return(const Operand& operand) {
    const Range read_before = operand.reuse.host_reads();
    if (!read_before.empty()) return operand.elements.intersection(read_before).size() * operand.element_bytes;
    return operand.queued_kernels > 1 ? 0 : operand.bytes();
}

/// For a copy that so many dispatches share. Pinning lasts, so later copies share that too.
double pinning_seconds(const Operand& operand, Index bytes, double uses) {
    const double part = std::min(uses / operand.reuse.all_uses_ahead(operand.queued_kernels), 1.0);
    return operand.is_pinned ? 0 : static_cast<double>(bytes) * hardware::link_seconds_per_byte * part;
}

}  // namespace

double pull_of(double advantage_seconds, Index bytes) {
    const double round_trip =
        2 * (hardware::launch_seconds + static_cast<double>(bytes) * hardware::link_seconds_per_byte);
    return std::clamp(advantage_seconds, -round_trip, round_trip);
}

/// What it costs the other kernels on a buffer if this one takes the data away from the side that suits them.
double TransferCosts::harm_to_later_kernels(const Operand& operand) const {
    const double own = pull_of(advantage_seconds_, operand.bytes());
    const double pull = operand.reuse.pull_with(own);
    const bool goes_against = candidate_.kind == DeviceKind::cpu ? own < 0 && pull > 0 : own > 0 && pull < 0;
    const bool stays_with_kernels =
        operand.writes ? !operand.reuse.is_read_next(operand.queued_kernels) : operand.reuse.is_kernel_output();
    if (!goes_against || !stays_with_kernels) return 0;
    const Index bytes = operand.writes ? operand.bytes() : 0;
    return std::min(link_.overhead() + link_.transfer_seconds(bytes, candidate_.kind != DeviceKind::cpu),
                    std::abs(pull - own));
}

void TransferCosts::add(const Operand& operand, const Place& place) {
    const double harm = harm_to_later_kernels(operand);
    candidate_.overhead_seconds += harm;
    if (operand.reads && place.missing_bytes > 0)
        add_fetch(operand, place, harm > 0 ? 1 : operand.reuse.uses_ahead(operand.queued_kernels));
    if (is_by_chunk(operand) && operand.reads && operand.reuse.is_kernel_output())
        candidate_.previous_share = place.written_share;
    if (place.is_on_host) return;
    (is_by_chunk(operand) ? following_bytes_ : fixed_bytes_) += operand.bytes();
    if (operand.writes) add_return(operand);
    if (!is_by_chunk(operand)) return;
    candidate_.passing_fetch_seconds += operand.reads ? link_.transfer_seconds(operand.bytes(), false) : 0;
    candidate_.passing_return_seconds += operand.writes ? link_.transfer_seconds(operand.bytes(), true) : 0;
}

void TransferCosts::add_fetch(const Operand& operand, const Place& place, double uses) {
    const auto seconds_for = [&](Index bytes) {
        return link_.transfer_seconds(bytes, place.is_on_host) + pinning_seconds(operand, bytes, uses);
    };
    // A download is a round trip. An upload only goes ahead of the kernel.
    const double latency = link_.overhead() / (place.is_on_host ? 1 : 2);
    const double missing_seconds = seconds_for(place.missing_bytes);
    real_seconds_ += missing_seconds;
    divided_seconds_ += missing_seconds / uses;
    const double fixed_seconds = (latency + (is_by_chunk(operand) ? 0 : missing_seconds)) / uses;
    candidate_.overhead_seconds += fixed_seconds;
    candidate_.fixed_fetch_seconds += fixed_seconds;
    if (!is_by_chunk(operand)) return;
    const double resident = 1 - static_cast<double>(place.missing_bytes) / static_cast<double>(operand.bytes());
    const double seconds = seconds_for(operand.bytes()) / uses;
    (resident < tuning::least_share ? candidate_.stream_seconds : candidate_.fetch_seconds) += seconds;
    resident_seconds_ += resident < tuning::least_share ? 0 : seconds * resident;
}

void TransferCosts::add_return(const Operand& operand) {
    const Index bytes = bytes_to_return(operand);
    if (bytes == 0) return;
    const double writes = operand.reuse.writes_ahead(operand.queued_kernels);
    const double seconds = link_.transfer_seconds(bytes, true) + pinning_seconds(operand, bytes, writes);
    (is_by_chunk(operand) ? candidate_.return_seconds : candidate_.overhead_seconds) += seconds / writes;
    candidate_.overhead_seconds += link_.overhead() / 2 / writes;
}

void TransferCosts::conclude() {
    if (candidate_.fetch_seconds > 0) candidate_.resident_share = resident_seconds_ / candidate_.fetch_seconds;
    if (divided_seconds_ > 0) candidate_.reuse = real_seconds_ / divided_seconds_;
    const auto memory = static_cast<double>(link_.memory_bytes);
    const auto following = static_cast<double>(following_bytes_);
    // What every chunk needs runs zero-copy if it is too large itself.
    const double fixed = fixed_bytes_ <= link_.memory_bytes ? static_cast<double>(fixed_bytes_) : 0;
    const double room = std::max(tuning::usable_memory * memory - fixed, 0.0);
    if (following <= room) return;
    // In a very small memory less stays, so that a chunk still has a page.
    constexpr double page_bytes = 4096;
    const double spare = (1 - tuning::usable_memory) / 2 * memory;
    const double passing = std::clamp(tuning::chunks_in_flight * page_bytes, spare, spare + room / 2);
    candidate_.fitting_share = (room + spare - passing) / following;
    candidate_.passing_share = passing / tuning::chunks_in_flight / following;
}

double exchange_seconds(std::span<const Operand> operands, const DeviceCosts& link) {
    double seconds = 0;
    bool breaks_chain = false;
    for (const Operand& operand : operands) {
        if (operand.is_reduced) seconds += link.transfer_seconds(operand.bytes(), true);
        // However little of it has to cross, all of it is pinned.
        if (operand.writes && operand.queued_kernels > 1) seconds += pinning_seconds(operand, operand.bytes(), 1);
        if (!operand.reads || !operand.reuse.is_kernel_output()) continue;
        breaks_chain = true;
        if (!operand.separates_chunks) seconds += 2 * link.overhead();
        if (!operand.follows_chunk) seconds += link.transfer_seconds(operand.bytes(), true);
    }
    // In any split, the thread that launches for the accelerator is late for its part of the CPU's.
    return seconds + link.overhead() * (breaks_chain ? 2 : 1);
}

}  // namespace tandem::detail
