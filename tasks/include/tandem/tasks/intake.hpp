#pragma once

#include <tandem/tasks/task_queue.hpp>

#include <chrono>
#include <deque>
#include <mutex>
#include <span>

namespace tandem::detail {

/// The queues of one runtime, and the way of packets out of their rings. Any thread.
///
/// Each look into a ring takes cache lines from its submitter. So a submitter *announces* the first packet in an empty
/// ring, other threads watch only the announcements, and they let a few packets gather before they take them.
class Intake {
public:
    /// Who must come for a packet: a worker for a host task, and anybody for the rest.
    enum Kind : std::uint8_t { for_worker = 1, for_anybody = 2 };

    /// How long a thread leaves announced packets alone.
    struct Grace {
        std::chrono::nanoseconds for_worker{};
        std::chrono::nanoseconds for_anybody{};
        /// It takes only a batch of a ring's host tasks, and leaves the next to whoever comes.
        bool shares = false;
    };

    class Client {
    public:
        virtual void admit(std::span<Task* const> tasks) noexcept = 0;
        virtual void call_for_packet() noexcept = 0;

    protected:
        ~Client() = default;
    };

    Intake(Client& client, Doorbell& doorbell) : client_(client), doorbell_(doorbell) {}

    /// Throws UsageError as Ring does.
    TaskQueue& open(std::size_t capacity, std::span<std::byte> ring_memory, TaskQueue::Terms terms);
    /// Takes its last packets. Its tasks may go on.
    void close(TaskQueue& queue) noexcept;

    /// After a packet has been put in the ring. True if it is the first of its kind, so that somebody must be told.
    bool announce(TaskQueue& queue, Kind kind) {
        return (queue.announcement_.load() & kind) == 0 && announce_first(queue, kind);
    }

    /// Whether packets of one of these kinds are announced.
    bool has_packets(int kinds) const;
    bool has_urgent_packets() const { return urgent_announcements_.load(std::memory_order_relaxed) > 0; }

    /// Gives the client what has been announced for that long, or is urgent. False if there was nothing.
    bool take(Grace grace);
    /// The same for one ring at once. False also if another thread is at it.
    bool take(TaskQueue& queue, bool shares);

private:
    std::size_t take_batch(TaskQueue& queue, std::span<Task*> tasks, bool& has_more);
    void renew_announcement(TaskQueue& queue, std::uint64_t announcement);
    bool announce_first(TaskQueue& queue, int kinds);
    void list(TaskQueue& queue);
    void unlist_idle();

    Client& client_;
    Doorbell& doorbell_;
    std::mutex opening_;
    std::deque<TaskQueue> queues_;
    /// It has room for all.
    std::vector<TaskQueue*> closed_;
    /// The queues that may have an announcement. The list is changed under the lock and read without: one that leaves
    /// it still leads to the rest. Sequentially consistent, as the announcements are.
    SpinLock listing_;
    std::atomic<TaskQueue*> first_{nullptr};
    /// Relaxed: it only brings a look at the announcements forward.
    alignas(64) std::atomic<int> urgent_announcements_{0};
};

}  // namespace tandem::detail
