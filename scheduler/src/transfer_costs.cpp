#include <tandem/scheduler/transfer_costs.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// A device that holds less of a footprint than this holds nothing to speak of.
constexpr double least_resident_share = 0.01;
/// The part of a device's memory that one dispatch may count on, and the chunks that must fit in it together.
constexpr double usable_memory = 0.8;
constexpr double chunks_in_memory = 5;

/// The bytes of an output that the host is expected to fetch in the end.
Index bytes_to_return(const Operand& operand) {
    const Range read_before = operand.reuse.host_reads();
    if (!read_before.empty()) return operand.elements.intersection(read_before).size() * operand.element_bytes;
    return operand.queued_kernels > 1 ? 0 : operand.bytes();
}

}  // namespace

void TransferCosts::add(const Operand& operand, bool is_on_host, Index missing_bytes) {
    const bool by_chunk = divisible_ && operand.follows_chunk;
    if (operand.reads && missing_bytes > 0)
        add_fetch(operand.bytes(), missing_bytes, is_on_host, operand.reuse.uses_ahead(operand.queued_kernels),
                  by_chunk);
    if (is_on_host) return;
    (by_chunk ? following_bytes_ : fixed_bytes_) += operand.bytes();
    if (const Index returned = operand.writes ? bytes_to_return(operand) : 0; returned > 0) {
        const double writes = operand.reuse.writes_ahead();
        (by_chunk ? candidate_.return_seconds : candidate_.overhead_seconds) +=
            link_.transfer_seconds(returned, true) / writes;
        candidate_.overhead_seconds += link_.overhead(DeviceKind::gpu) / 2 / writes;
    }
}

void TransferCosts::add_fetch(Index bytes, Index missing_bytes, bool to_host, double uses, bool by_chunk) {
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

void TransferCosts::conclude(Index memory_bytes) {
    if (candidate_.fetch_seconds > 0) candidate_.resident_share = resident_seconds_ / candidate_.fetch_seconds;
    if (divided_seconds_ > 0) candidate_.reuse = real_seconds_ / divided_seconds_;

    const double usable = usable_memory * static_cast<double>(memory_bytes);
    if (following_bytes_ == 0 || static_cast<double>(fixed_bytes_ + following_bytes_) <= usable) return;
    // What every chunk needs runs zero-copy if it is too large itself.
    const double left = std::max(usable - static_cast<double>(fixed_bytes_), usable / 2);
    candidate_.largest_chunk_share =
        std::min(left / chunks_in_memory / static_cast<double>(following_bytes_), candidate_.largest_chunk_share);
}

void ExchangeCosts::add(const Operand& operand) {
    if (!operand.reads || !operand.reuse.is_kernel_output()) return;
    breaks_chain_ = true;
    if (operand.separates_chunks) return;
    seconds_ += 2 * link_.overhead(DeviceKind::gpu);
    if (!operand.follows_chunk) seconds_ += link_.transfer_seconds(operand.bytes(), true);
}

double ExchangeCosts::seconds() const {
    // In any split, the thread that launches for the accelerator is late for its part of the CPU's.
    return seconds_ + link_.overhead(DeviceKind::gpu) * (breaks_chain_ ? 2 : 1);
}

}  // namespace tandem::detail
