#pragma once

#include <tandem/devices/device.hpp>
#include <tandem/memory/placement.hpp>
#include <tandem/memory/pool.hpp>
#include <tandem/memory/range_map.hpp>
#include <tandem/queues/failure.hpp>

#include <initializer_list>
#include <vector>

namespace tandem::detail {

/// A memory: that of an accelerator, by its number, or the host's.
using Space = DeviceId;
inline constexpr Space host_space = cpu_device;

/// Some bytes of a buffer in one space, and whether they are written.
struct Touch {
    Space space;
    Range bytes;
    bool writes;

    friend bool operator==(const Touch&, const Touch&) = default;
};

struct Storage;

/// The bytes of one buffer that a chunk needs.
struct Use {
    Storage* storage;
    Range bytes;
    /// Not `append` or `reduce`.
    AccessMode mode;
    /// Serve it zero-copy whatever the placement.
    bool from_host = false;
    /// `Memory::acquire` sets these two: where the bytes are served from, and the address of the first.
    Space space = host_space;
    std::byte* address = nullptr;
    /// Its place among the CpuUses, while it is one of them.
    std::size_t place = 0;
};

/// What the CPU is doing to one buffer. It has no stream to put a copy behind, so a copy that conflicts must wait.
class CpuUses {
public:
    /// The use stays where it is until it is removed. Its bytes may shrink meanwhile.
    void add(Use& use);
    void remove(const Use& use);

    /// Whether a copy that reads, or writes, these bytes of the host's would conflict.
    bool conflict_with(Range bytes, bool writes) const;

private:
    std::vector<Use*> uses_;
};

/// The copies and kernels in flight on accelerators that touch one buffer.
class Activities {
public:
    void note(const Touch& touch, Fence fence);

    /// Whether an operation on `device` can be put behind all that conflicts with `touch`. It cannot while some of that
    /// is on another device; the CPU can wait only for nothing.
    bool can_order(const Touch& touch, DeviceId device) const;

    /// Puts the next operation of `stream` behind all that conflicts with `touch`.
    void order(const Touch& touch, Stream& stream) const;

    /// What must end before the memory of `bytes` in `space` can be reused.
    std::vector<Fence> users_of(Space space, Range bytes) const;

    /// Calls `function(Range, DeviceId)` for each copy to the host that has not arrived.
    template <class Function>
    void visit_downloads(Function function) const {
        for (const auto& [touch, fence] : entries_) {
            if (fence.reached() || touch.space != host_space || !touch.writes) continue;
            function(touch.bytes, fence.stream->device().id());
        }
    }

private:
    struct Entry {
        Touch touch;
        Fence fence;
    };

    std::vector<Entry> entries_;
};

/// The part of a buffer that one allocation on an accelerator has room for. Those of one device never overlap.
struct Window {
    DeviceId device;
    Range bytes;
    Block block;
    /// When a chunk last needed it, in calls of `Memory::acquire`.
    std::uint64_t last_used = 0;

    std::byte* address_of(Index byte) const { return block.data() + (byte - bytes.first); }
};

/// Where a run of bytes is valid once the activities have ended.
struct Copies {
    DeviceSet holders = {};
    /// Until then the bytes are zero, and are set so in each space that needs them.
    bool is_written = false;

    /// The spaces that another must fetch them from.
    DeviceSet sources() const { return is_written ? holders : DeviceSet{}; }

    friend bool operator==(const Copies&, const Copies&) = default;
};

SharedFailure first_failure(const RangeMap<SharedFailure>& failures, Range range);

/// The bytes of one buffer: where there is room for them, and where they are valid. Only Memory changes it.
struct Storage {
    Index bytes = 0;
    Placement placement = Placement::automatic;
    /// Either keeps its windows from being evicted: a list's host pages move as it grows, and the caller holds a lent
    /// one.
    bool is_list = false;
    bool is_lent = false;
    /// The caller's memory, which `host` or one window then refers to.
    Slab borrowed = {};
    /// The caller's host memory cannot be pinned, so its copies go through blocks that can.
    bool is_staged = false;
    /// Empty until the host first uses it.
    Block host = {};
    std::vector<Window> windows = {};
    RangeMap<Copies> copies = {};
    /// Where a failure left the bytes without a value.
    RangeMap<SharedFailure> failures = {};
    Activities activities = {};
    CpuUses cpu_uses = {};

    /// The first failure within `range`, or null.
    SharedFailure failure_in(Range range) const {
        return failures.is_blank() ? nullptr : first_failure(failures, range);
    }

    /// How many bytes of `range` would have to be copied to `space`.
    Index missing_bytes(Range range, Space space) const;

    /// Whether `space` holds all of `range`.
    bool is_valid(Range range, Space space) const {
        bool holds_all = true;
        copies.visit(range, [&](Range, Copies run) { holds_all &= run.holders.contains(space); });
        return holds_all;
    }

    /// Whether `device` can be given a copy now that reads, or writes, these bytes of the host's.
    bool can_copy(Range range, bool writes, DeviceId device) const;

    /// The window on `device` that contains `range`, or null.
    Window* window_for(DeviceId device, Range range);

    void add_holder(Range range, Space space);
    void remove_holder(Range range, Space space);

    /// Calls `function(Range, const Window&)` for each piece of `range` that a window on `device` has room for.
    template <class Function>
    void visit_windows(DeviceId device, Range range, Function function) const {
        for (const Window& window : windows) {
            if (window.device == device && window.bytes.overlaps(range))
                function(window.bytes.intersection(range), window);
        }
    }

    /// Issues `operation`, which returns its fence, on `stream` behind all that conflicts with `touches`, and notes it.
    template <class Operation>
    Fence issue(Stream& stream, std::initializer_list<Touch> touches, Operation operation) {
        for (const Touch& touch : touches) activities.order(touch, stream);
        const Fence fence = operation();
        for (const Touch& touch : touches) activities.note(touch, fence);
        return fence;
    }
};

/// Whether the operation can no longer touch memory, because it has completed or its device is lost.
inline bool is_over(Fence fence) {
    return fence.reached() || fence.stream->device().fault();
}

}  // namespace tandem::detail
