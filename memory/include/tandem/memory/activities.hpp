#pragma once

#include <tandem/devices/device.hpp>

#include <vector>

namespace tandem::detail {

/// A memory: that of an accelerator, by its number, or the host's.
using Space = DeviceId;
inline constexpr Space host_space = cpu_device;

/// Some elements of a buffer in one space, and whether they are written.
struct Touch {
    Space space;
    Box box;
    bool writes;

    bool conflicts_with(const Touch& other) const {
        return space == other.space && (writes || other.writes) && box.overlaps(other.box);
    }

    friend bool operator==(const Touch&, const Touch&) = default;
};

/// The copies and kernels in flight on accelerators that touch one buffer.
class Activities {
public:
    /// After this, `note` does not throw for that many touches.
    void reserve(std::size_t touches);
    void note(const Touch& touch, Fence fence);

    /// Whether an operation on `device` can be put behind all that conflicts with `touch`. It cannot while some of that
    /// is on another device, or being staged; the CPU can wait only for nothing.
    bool can_order(const Touch& touch, DeviceId device) const;

    /// Puts the next operation of `stream` behind all that conflicts with `touch`. Under its device's lock.
    void order(const Touch& touch, Stream& stream) const;

    /// What must end before the memory of `box` in `space` can be reused.
    std::vector<Fence> users_of(Space space, const Box& box) const;
    /// The last operation in `stream` that `touch` must follow.
    Fence last_before(const Touch& touch, Stream& stream) const;

    bool is_idle() const;
    bool are_all_in(const Stream& stream) const;
    bool waits_for(DeviceId device) const;

    /// Forgets those of a lost device, and calls `function(Box)` for each write to the host that it never made.
    template <class Function>
    void abandon(DeviceId device, Function function) {
        for (const auto& [touch, fence] : entries_) {
            if (device_of(fence) == device && !fence.reached() && touch.space == host_space && touch.writes)
                function(touch.box);
        }
        std::erase_if(entries_, [&](const Entry& entry) { return device_of(entry.fence) == device; });
    }

private:
    struct Entry {
        Touch touch;
        Fence fence;
    };

    static DeviceId device_of(Fence fence) { return fence.stream->device().id(); }

    std::vector<Entry> entries_;
};

}  // namespace tandem::detail
