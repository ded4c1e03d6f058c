#pragma once

#include <tandem/memory/memory.hpp>
#include <tandem/memory/wrapped_memory.hpp>
#include <tandem/scheduler/habits.hpp>
#include <tandem/tasks/history.hpp>

#include <memory>
#include <optional>
#include <string>

namespace tandem::detail {

class Engine;
struct Segment;

/// A buffer or an append list. Tasks do not count references to it: `Engine::retire` frees it behind the last of them.
struct BufferState : History, GridSource, std::enable_shared_from_this<BufferState> {
    BufferState(Memory& owner, const Layout& arrangement, Index bytes_each, Placement placement, bool appendable)
        : History(arrangement),
          storage(arrangement, bytes_each, placement),
          element_bytes(bytes_each),
          is_list(appendable),
          memory(owner) {}
    ~BufferState() { memory.release(storage); }
    BufferState(const BufferState&) = delete;
    BufferState& operator=(const BufferState&) = delete;

    static BufferState& of(const TaskAccess& access) { return static_cast<BufferState&>(*access.history); }

    Memory::Lock lock_storage() { return memory.lock(storage); }

    /// Why it cannot be written, or null.
    const char* objection_to_writing() {
        return !wrapped || wrapped->try_write() ? nullptr
                                                : "another buffer wraps the same memory, so it can only be read";
    }

    Storage storage;
    const Index element_bytes;
    const bool is_list;
    Memory& memory;
    /// For as long as it has a handle.
    std::shared_ptr<Engine> engine;
    /// Where the caller's memory lies, if the buffer wraps some. Set before the buffer is shared.
    std::optional<Space> lender;
    std::optional<WrappedMemory> wrapped;
    /// The caller has taken that memory back. Sequentially consistent: a task becomes running and then reads it, and
    /// the caller sets it and then looks for running tasks.
    std::atomic<bool> is_withdrawn{false};

    /// These three are under the storage's lock.
    std::string name;
    Habits habits;
    /// Among the recorder's buffers, or -1.
    int recorded_as = -1;
    /// The kernels that access it and have not started. Relaxed: it only informs plans.
    std::atomic<Index> queued_kernels{0};
    /// The host accesses that wait for their turn, or for their data. It only informs copies.
    std::atomic<int> waiting_hosts{0};

    /// Guards the length of a list, and the next two. It is taken before the storage's.
    SpinLock list_lock;
    /// The segment that is the whole list, while only its device knows how full it is.
    std::shared_ptr<Segment> uncounted;
    /// The most that one chunk has appended, which sizes the next segment.
    std::optional<Index> most_appended;

    BufferState* next_orphan = nullptr;
};

/// Throws UsageError if it cannot be written.
inline void check_writable(BufferState& buffer) {
    if (const char* objection = buffer.objection_to_writing())
        throw UsageError(std::string{"the buffer cannot be written: "} + objection);
}

/// The tasks that are submitted from now on find the list empty.
inline void clear_from_now_on(BufferState& list) {
    const std::lock_guard lock{list.lock};
    list.note_clearing();
}

}  // namespace tandem::detail
