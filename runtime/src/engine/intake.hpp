#pragma once

#include <tandem/queues/ring.hpp>

#include "engine/task.hpp"

#include <atomic>
#include <deque>
#include <list>
#include <optional>
#include <vector>

namespace tandem::detail {

/// One queue, as the engine sees it. All but the producer's side of `ring` is under the engine's lock.
struct QueueState {
    struct Hold {
        Task* barrier;
        std::uint64_t index;
    };

    /// Gone once the queue is closed, since it may live in the caller's memory.
    std::optional<Ring> ring;
    /// The unfinished barrier packets. The oldest keeps its slot and all later ones from the producers.
    std::deque<Hold> holds;
    /// Its packets that have left the ring and have not finished.
    std::size_t unfinished = 0;

    TaskRef last_barrier;
    /// What the next barrier bit waits for: the last task with that bit, and all since.
    TaskSet since_barrier_bit;
    /// The failures that nobody has been told of yet, for `Queue::wait`.
    std::deque<SharedFailure> failures;
};

/// Takes the packets of all queues out of their rings, in the order of their submission.
///
/// A thread that writes a buffer on one queue and reads it on another expects that order, so each packet carries a
/// number from one counter, and packets that come out early wait here for their turn. Under the engine's lock, apart
/// from the first three members.
class Intake {
public:
    /// The number for a packet whose slot is reserved. Sequentially consistent: announces work to the dispatcher.
    std::uint64_t stamp() { return stamped_.fetch_add(1); }
    bool has_packets() const { return stamped_.load() != taken(); }
    /// Relaxed: outside the lock it is only a hint.
    std::uint64_t taken() const { return taken_.load(std::memory_order_relaxed); }

    std::uint64_t stamped() const { return stamped_.load(); }

    QueueState& open(std::size_t capacity, std::span<std::byte> memory, Doorbell& doorbell);
    /// All of its packets must have been taken. The state lives on until they have finished.
    void close(QueueState& queue);

    /// The next packet in order, unless it has not been published yet.
    bool take(Packet& packet);

    /// Counts a task that does not come through the ring.
    static void add(QueueState& queue) { ++queue.unfinished; }
    void finished(Task& task);

    /// Gives back the slots that barriers hold. Their order is already in the graph, so only back-pressure is lost.
    static void drop_holds(QueueState& queue);

private:
    bool take_from(QueueState& queue, Packet& packet);
    void remove_if_done(QueueState& queue);

    alignas(64) std::atomic<std::uint64_t> stamped_{0};
    alignas(64) std::atomic<std::uint64_t> taken_{0};
    std::list<QueueState> queues_;
    /// The queue that gave the last packet most likely has the next.
    QueueState* last_source_ = nullptr;
    /// A heap, lowest number first.
    std::vector<Packet> early_;
};

}  // namespace tandem::detail
