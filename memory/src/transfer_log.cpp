#include <tandem/memory/transfer_log.hpp>

namespace tandem::detail {

bool TransferLog::is_worth_timing(Direction direction, Index bytes) {
    constexpr unsigned period = 16;
    if (times_all_ || bytes >= period * least_timed_bytes) return true;
    if (bytes < least_timed_bytes) return false;
    const unsigned earlier = medium_copies_[direction == Direction::to_host ? 1 : 0]++;
    return earlier < period || earlier % period == 0;
}

Fence TransferLog::copy(Stream& stream, Direction direction, std::span<std::byte> on_host, std::byte* on_device) {
    const DeviceId device = stream.device().id();
    const Index bytes = std::ssize(on_host);
    std::byte* to = direction == Direction::to_host ? on_host.data() : on_device;
    const std::byte* from = direction == Direction::to_host ? on_device : on_host.data();
    (direction == Direction::to_host ? traffic_[device].to_host : traffic_[device].to_device) += bytes;
    total_bytes_ += bytes;
    if (!is_worth_timing(direction, bytes)) return stream.copy(to, from, bytes, nullptr);
    Entry& entry = timed_.emplace_back(Entry{device, direction, bytes, {.wants_start = times_all_}});
    return entry.fence = stream.copy(to, from, bytes, &entry.timing);
}

}  // namespace tandem::detail
