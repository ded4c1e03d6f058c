#pragma once

#include <tandem/queues/ring.hpp>
#include <tandem/queues/spin_lock.hpp>
#include <tandem/tasks/task_set.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace tandem::detail {

/// The engine's.
struct QueueSettings;

/// A run of the positions that a queue gives its tasks, which wrap around.
struct Positions {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    /// All that can still be unfinished below `end`.
    static Positions before(std::uint32_t end) { return {end - (std::uint32_t{1} << 31), end}; }
    bool contains(std::uint32_t position) const { return position - first < last - first; }
};

/// One queue: its ring, and a log of its tasks that may be unfinished. A thread that finishes a task does not touch it.
/// It is reused for another queue but never freed, so that threads can look for packets without a lock.
class TaskQueue {
public:
    struct Terms {
        bool is_urgent = false;
        /// Its waits do not spin for an accelerator.
        bool is_frugal = false;
        std::shared_ptr<const QueueSettings> settings = {};
    };

    /// Relaxed: a thread that asks on behalf of a task that has finished may get the answer for a later queue.
    bool is_urgent() const { return is_urgent_.load(std::memory_order_relaxed); }
    bool is_frugal() const { return is_frugal_.load(std::memory_order_relaxed); }

    /// Under `lock`, for a task that is about to be linked: finds what the queue's barriers put before it, and makes
    /// sure that `enter` cannot throw.
    void find_predecessors(bool has_barrier_bit, Predecessors& found);
    /// Under `lock`: whether a task that follows `earlier` is sure to come after the queue's last barrier too.
    bool is_behind_barrier(TaskRef earlier) const;
    TaskRef last_barrier() const { return last_barrier_; }
    /// Under `lock`. Gives the task its position.
    void enter(Task& task, bool has_barrier_bit) noexcept;
    /// Under `lock`, after `enter`: a task to wait for if the submitter is too far ahead, else none.
    TaskRef overdue();

    // The rest take the lock themselves.
    /// That of the next task.
    std::uint32_t end_position();
    /// Empty if none of those is unfinished.
    TaskPin last_unfinished(Positions positions);
    std::vector<TaskPin> all_unfinished();
    /// How many tasks are unfinished, if that is enough to slow a submitter down, else 0.
    std::size_t excess_backlog();
    /// Lets many more tasks in before `overdue` finds any again.
    void grant_allowance();

    /// For the next wait, unless it has too many or is closed.
    void keep_failure(const SharedFailure& failure) noexcept;
    /// The oldest that has not been thrown to anyone, or null.
    SharedFailure take_failure();

    /// These two do not change while it is open.
    std::optional<Ring> ring;
    std::shared_ptr<const QueueSettings> settings;

    /// Orders the submitters.
    alignas(64) SpinLock lock;

private:
    friend class Intake;

    void forget_finished();

    std::vector<TaskRef> log_;
    std::uint32_t end_position_ = 0;
    std::uint32_t next_look_at_backlog_ = 0;
    TaskRef last_barrier_;
    std::uint32_t last_barrier_position_ = 0;
    /// It follows all that came before it.
    TaskRef last_with_barrier_bit_;
    std::vector<SharedFailure> failures_;
    bool is_open_ = false;

    /// Set while packets wait in the ring: since when, and of which kinds. Sequentially consistent: a submitter
    /// reserves a slot and then reads this, and a consumer clears this and then reads the ring's write index.
    alignas(64) std::atomic<std::uint64_t> announcement_{0};
    /// While packets come in a stream, they are left to gather until then. Relaxed: it only paces the consumers.
    std::atomic<std::uint64_t> gathering_end_{0};
    /// Whether it is in its intake's list, and the next there. Sequentially consistent: a submitter announces a packet
    /// and then reads the first, and a thread that takes it off the list clears that and then reads the announcement.
    alignas(64) std::atomic<bool> is_listed_{false};
    std::atomic<TaskQueue*> next_{nullptr};
    std::atomic<bool> is_urgent_{false};
    std::atomic<bool> is_frugal_{false};
    alignas(64) SpinLock consumer_lock_;
    /// The ring's write index, as last read. Under that lock.
    std::uint64_t known_end_ = 0;
};

}  // namespace tandem::detail
