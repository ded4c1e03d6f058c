#pragma once

#include <tandem/queues/region.hpp>

#include <atomic>
#include <vector>

namespace tandem::detail {

/// A buffer's claim on the caller's memory. Two buffers know nothing of each other's tasks and copies, so claims may
/// overlap, in all the runtimes of a process, only as long as none of them is written. Any thread.
class WrappedMemory {
public:
    /// Throws UsageError if it overlaps one that has been written.
    WrappedMemory(const void* memory, const Layout& layout, Index element_bytes);
    ~WrappedMemory();
    WrappedMemory(const WrappedMemory&) = delete;
    WrappedMemory& operator=(const WrappedMemory&) = delete;

    /// False if another overlaps it.
    bool try_write() { return is_written_.load(std::memory_order_relaxed) || try_first_write(); }

    /// The memory is the caller's again.
    void release();

private:
    bool try_first_write();

    /// Under the lock of all claims. The gaps between rows are not among them.
    std::vector<Range> addresses_;
    /// Relaxed: it only spares a look under that lock.
    std::atomic<bool> is_written_{false};
};

}  // namespace tandem::detail
