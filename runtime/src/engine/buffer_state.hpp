#pragma once

#include <tandem/memory/range_map.hpp>
#include <tandem/memory/storage.hpp>
#include <tandem/scheduler/anchor.hpp>
#include <tandem/scheduler/reuse.hpp>

#include "engine/task.hpp"
#include "engine/wrapped_memory.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tandem::detail {

/// Stands for all the elements of a list, however many it will have.
inline constexpr Range all_elements = RangeMap<DeviceSet>::everything;

/// A buffer or an append list. Its handle and the tasks that access it share it.
struct BufferState : GridSource, std::enable_shared_from_this<BufferState> {
    /// The tasks that the next access to some elements may have to wait for.
    struct Users {
        TaskRef writer;
        /// Since the writer.
        TaskSet readers;

        friend bool operator==(const Users&, const Users&) = default;
    };

    /// The latest task that fits a train and has this as its first buffer, and how many like it went right before.
    struct Streak {
        TaskRef last;
        int length = 0;
    };

    BufferState(std::shared_ptr<Engine> owner, Shape extents, Index bytes_each, Placement placement, bool appendable);
    /// Takes the engine's lock.
    ~BufferState();

    /// Takes the engine's lock.
    void clear_list();

    /// Why it cannot be written, or null. Any thread.
    const char* objection_to_writing() {
        return !wrapped || wrapped->try_write() ? nullptr
                                                : "another buffer wraps the same memory, so it can only be read";
    }
    /// Throws that as a UsageError.
    void check_writable();

    Range bytes_of(Range elements) const {
        return elements == all_elements ? elements : elements.scaled(element_bytes);
    }

    const std::shared_ptr<Engine> engine;
    const Shape shape;
    const Index element_bytes;
    const bool is_list;

    /// Where the caller's memory lies, if the buffer wraps some. Set before the buffer is shared.
    std::optional<Space> lender;
    std::optional<WrappedMemory> wrapped;

    // Under the engine's lock.
    std::string name;
    Storage storage;
    Reuse reuse;
    Anchor anchor;
    /// The admitted kernels that access it and have not started.
    Index queued_kernels = 0;
    /// The kernels and host tasks that access it and have started.
    Index running_tasks = 0;
    /// The caller has taken its wrapped memory back, so no more tasks may start on it.
    bool is_withdrawn = false;
    /// By device, the shares of the dispatch that wrote it last. Empty if the CPU had all.
    std::vector<double> layout;
    RangeMap<Users> users;
    Streak streak;
    /// The tasks that are admitted next find the list empty.
    bool cleared = false;
    /// The segment that is the whole list, while only its device knows how full it is.
    std::shared_ptr<Segment> uncounted;
    /// The most that one chunk has appended, which sizes the next segment.
    Index most_appended = 0;
    /// Among the recorder's buffers, or -1.
    int recorded_as = -1;
};

}  // namespace tandem::detail
