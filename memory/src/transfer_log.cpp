#include <tandem/memory/transfer_log.hpp>

namespace tandem::detail {

Fence TransferLog::copy(Stream& stream, Direction direction, void* to, const void* from, Index bytes) {
    const DeviceId device = stream.device().id();
    (direction == Direction::to_host ? traffic_[device].to_host : traffic_[device].to_device) += bytes;
    total_bytes_ += bytes;
    if (!times_all_ && bytes < least_timed_bytes) return stream.copy(to, from, bytes, nullptr);
    Entry& entry = timed_.emplace_back(Entry{device, direction, bytes, {.wants_start = times_all_}});
    return entry.fence = stream.copy(to, from, bytes, &entry.timing);
}

}  // namespace tandem::detail
