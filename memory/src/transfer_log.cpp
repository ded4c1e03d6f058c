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
    if (!is_worth_timing(direction, bytes)) return stream.copy(to, from, bytes, nullptr);
    std::list<Entry> added{{device, direction, bytes, {.wants_start = times_all_}}};
    const Fence fence = added.front().fence = stream.copy(to, from, bytes, &added.front().timing);
    std::list<Entry>& timed = timed_[direction == Direction::to_host ? 1 : 0];
    timed.splice(timed.end(), added);
    return fence;
}

std::list<TransferLog::Entry> TransferLog::take_completed() {
    std::list<Entry> completed;
    for (std::list<Entry>& timed : timed_) {
        while (!timed.empty() && timed.front().fence.reached()) completed.splice(completed.end(), timed, timed.begin());
    }
    return completed;
}

}  // namespace tandem::detail
