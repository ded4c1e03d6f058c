#pragma once

#include <tandem/devices/device.hpp>

#include <array>
#include <list>
#include <span>

namespace tandem::detail {

enum class Direction { to_device, to_host };

/// The bytes that have crossed one device's link.
struct Traffic {
    Index to_device = 0;
    Index to_host = 0;
};

/// Issues the copies between the host and the accelerators, counts them, and times those that are worth it.
class TransferLog {
public:
    /// A copy this long shows the link's speed more than its latency.
    static constexpr Index least_timed_bytes = Index{512} << 10;

    struct Entry {
        DeviceId device;
        Direction direction;
        Index bytes;
        Timing timing;
        Fence fence = {};
    };

    /// From now on every copy is timed, with its start.
    void time_all() { times_all_ = true; }

    Fence copy(Stream& stream, Direction direction, std::span<std::byte> on_host, std::byte* on_device);

    const Traffic& traffic(DeviceId device) const { return traffic_[device]; }
    /// Over all devices and both ways, to tell cheaply whether anything has moved.
    Index total_bytes() const { return total_bytes_; }

    /// Calls `function(const Entry&)` once for each timed copy that has completed.
    template <class Function>
    void take_completed(Function function) {
        timed_.remove_if([&](const Entry& entry) {
            if (entry.fence.reached()) function(entry);
            return entry.fence.reached() || entry.fence.stream->device().fault();
        });
    }

private:
    bool is_worth_timing(Direction direction, Index bytes);

    bool times_all_ = false;
    /// By direction, the copies so far that were long enough to time, but not to hide the cost of it.
    std::array<unsigned, 2> medium_copies_{};
    Index total_bytes_ = 0;
    std::array<Traffic, DeviceSet::capacity> traffic_{};
    /// A list, since the streams point into it.
    std::list<Entry> timed_;
};

}  // namespace tandem::detail
