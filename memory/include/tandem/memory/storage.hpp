#pragma once

#include <tandem/memory/activities.hpp>
#include <tandem/memory/placement.hpp>
#include <tandem/memory/pool.hpp>
#include <tandem/memory/range_map.hpp>
#include <tandem/queues/failure.hpp>

#include <boost/intrusive/list.hpp>

#include <atomic>
#include <initializer_list>
#include <list>
#include <map>
#include <mutex>
#include <span>

namespace tandem::detail {

struct Storage;

/// The bytes of one buffer that a chunk needs.
struct Use {
    Storage* storage;
    Range bytes;
    /// Not `append` or `reduce`.
    AccessMode mode;
    /// Serve it zero-copy whatever the placement.
    bool from_host = false;
    /// Memory sets these two: where the bytes are served from, and the address of the first.
    Space space = host_space;
    std::byte* address = nullptr;
    /// Among its storage's `unbooked_uses`.
    boost::intrusive::list_member_hook<> unbooked = {};

    Touch touch() const { return {space, bytes, mode != AccessMode::read}; }
};

/// The part of a buffer that one allocation on an accelerator has room for. Those of one device never overlap.
struct Window {
    Range bytes;
    Block block;
    /// The rest is under the lock of its device's list of windows.
    Storage* storage = nullptr;
    /// When a chunk last needed it, in that device's acquisitions.
    std::uint64_t last_used = 0;
    boost::intrusive::list_member_hook<> by_age = {};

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

/// Where a failure has left the bytes of a buffer without a value.
class Failures {
public:
    /// The first within `bytes`, or null.
    SharedFailure in(Range bytes) const;
    bool is_empty() const { return by_bytes_.is_blank() && !of_all_; }

    /// Without memory to note the place, it marks all.
    void mark(Range bytes, const SharedFailure& failure) noexcept;
    void clear(Range bytes, Index buffer_bytes);

    /// Calls `function(Range)` for each run within `bytes` that has none.
    template <class Function>
    void visit_sound(Range bytes, Function function) const {
        by_bytes_.visit(of_all_ ? Range{} : bytes, [&](Range run, const SharedFailure& failure) {
            if (!failure) function(run);
        });
    }

private:
    RangeMap<SharedFailure> by_bytes_;
    SharedFailure of_all_;
};

/// A download that has still to be copied from a pinned block to its place.
struct StagedDownload {
    Block block;
    Range bytes;
    Fence fence;
};

/// What a storage holds.
struct Contents {
    Index bytes = 0;
    /// Empty until the host first uses it.
    Block host = {};
    /// By device and end.
    std::map<std::pair<DeviceId, Index>, Window> windows = {};
    RangeMap<Copies> copies = {};
    Failures failures = {};
    Activities activities = {};
};

/// The bytes of one buffer: where there is room for them, and where they are valid. Only Memory changes it, and all but
/// the constants and `plain_pages` is under `Memory::lock`.
struct Storage : Contents {
    Storage(Index size, Placement where) : Contents{size}, placement(where) {}

    /// The host's pages, if a task on the CPU needs nothing else to use them in this way. Sequentially consistent: a
    /// thread that takes the lock and then looks for running tasks finds those that got the pages here.
    std::byte* plain_pages(AccessMode mode) const { return (mode == AccessMode::read ? readable : writable).load(); }
    /// Has `plain_pages` give them until the lock is next taken, if nothing but the host has a part in the storage.
    void offer_plain_pages(AccessMode mode);
    void withhold_plain_pages() {
        if (readable.load(std::memory_order_relaxed) != nullptr) readable = writable = nullptr;
    }

    /// How many bytes of `range` would have to be copied to `space`.
    Index missing_bytes(Range range, Space space) const;
    /// Whether `space` holds all of `range`.
    bool is_valid(Range range, Space space) const;

    /// Whether one of `unbooked_uses` conflicts with this.
    bool meets_unbooked(const Touch& touch) const;
    /// Whether work on `device` can be put behind all that is in flight on accelerators and conflicts with this.
    bool can_order(const Touch& touch, DeviceId device) const;
    /// Whether `device` can be given a copy now that reads, or writes, these bytes of the host's.
    bool can_copy(Range range, bool writes, DeviceId device) const;

    /// The window on `device` that contains `range`, or null.
    Window* window_for(DeviceId device, Range range);

    /// Calls `function(Range, Window&)` for each piece of `range` that a window on `device` has room for. It may erase
    /// that window.
    template <class Function>
    void visit_windows(DeviceId device, Range range, Function function) {
        for (auto next = windows.upper_bound({device, range.first}); next != windows.end();) {
            auto& [place, window] = *next++;
            if (place.first != device || !window.bytes.overlaps(range)) return;
            function(window.bytes.intersection(range), window);
        }
    }

    void add_holder(Range range, Space space);
    void remove_holder(Range range, Space space);

    /// Issues `operation`, which returns its fence, on `stream` behind all that conflicts with `touches`, and notes it.
    template <class Operation>
    Fence issue(Stream& stream, std::initializer_list<Touch> touches, Operation operation) {
        activities.reserve(touches.size());
        const std::lock_guard device_lock{stream.device().lock()};
        for (const Touch& touch : touches) activities.order(touch, stream);
        const Fence fence = operation();
        for (const Touch& touch : touches) activities.note(touch, fence);
        return fence;
    }

    const Placement placement;
    SpinLock lock;
    /// Its windows cannot be evicted, since the caller holds one, or a kernel's appends are still to be counted there.
    bool keeps_windows = false;
    /// The caller's host memory cannot be pinned, so its copies go through blocks that can.
    bool is_staged = false;
    /// The lost devices that it has been told of.
    DeviceSet known_losses;
    /// The caller's memory, which `host` or one window then refers to.
    Slab borrowed = {};
    std::list<StagedDownload> staged_downloads;
    /// Those of the chunks that run on the CPU, or are being launched. There is no fence to put a copy behind, so one
    /// that conflicts with them must wait.
    boost::intrusive::list<Use,
                           boost::intrusive::member_hook<Use, boost::intrusive::list_member_hook<>, &Use::unbooked>>
        unbooked_uses;

    /// In a cache line that stays unchanged while host tasks alone use the buffer.
    alignas(64) std::atomic<std::byte*> readable{nullptr};
    std::atomic<std::byte*> writable{nullptr};
};

}  // namespace tandem::detail
