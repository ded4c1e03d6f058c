#pragma once

#include <tandem/queues/ring.hpp>
#include <tandem/scheduler/objective.hpp>

#include "engine/task.hpp"

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <optional>
#include <tuple>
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
    /// These four do not change.
    alignas(64) bool is_urgent = false;
    const ResidentCode* resident_code = nullptr;
    ResidentStream* resident_stream = nullptr;
    Objective objective;

    /// The unfinished barrier packets. The oldest keeps its slot and all later ones from the producers.
    std::deque<Hold> holds;
    /// Its packets that have left the ring and have not finished, with a bundle counted as one.
    std::size_t unfinished = 0;
    /// The bundles that may be unfinished, by the ring index of their first errand.
    std::deque<std::pair<std::uint64_t, TaskRef>> bundles;

    TaskRef last_barrier;
    /// What the next barrier bit waits for: the last task with that bit, and all since.
    TaskSet since_barrier_bit;
    /// The failures that nobody has been told of yet, for `Queue::wait`.
    std::deque<SharedFailure> failures;
};

/// Takes the packets of all queues out of their rings, in the order of their submission.
///
/// A thread that writes a buffer on one queue and reads it on another expects that order, so each packet carries a
/// number from one counter, and packets that come out early wait here for their turn. An errand is ordered only within
/// its ring. It reads the counter without moving it, so that threads which feed separate queues share no cache line,
/// and goes ahead of the packet with that number.
///
/// Under the engine's lock, apart from the first five members.
class Intake {
public:
    class Client {
    public:
        /// Errands that follow each other in a ring from `first_index` on. They count as unfinished in their queue.
        virtual void admit_errands(QueueState& queue, std::uint64_t first_index, std::span<Task* const> errands) = 0;

    protected:
        ~Client() = default;
    };

    explicit Intake(Client& client) : client_(client) {}

    /// The number for a packet whose slot is reserved. Sequentially consistent: announces work to the dispatcher.
    std::uint64_t stamp() { return stamped_.fetch_add(1); }
    /// The same for an errand. The engine clears the flag before it reads the rings' write indices.
    std::uint64_t stamp_errand() {
        if (!has_errands_.load()) has_errands_.store(true);
        return stamped_.load();
    }
    bool has_packets() const { return stamped_.load() != taken() || has_errands_.load(); }
    /// Relaxed: outside the lock these two are only hints.
    std::uint64_t taken() const { return taken_.load(std::memory_order_relaxed); }
    std::uint64_t errands_taken() const { return errands_taken_.load(std::memory_order_relaxed); }

    std::uint64_t stamped() const { return stamped_.load(); }

    QueueState& open(std::size_t capacity, std::span<std::byte> memory, Doorbell& doorbell);
    /// All of its packets must have been taken. The state lives on until they have finished.
    void close(QueueState& queue);

    /// The next numbered packet in order, unless it has not been published yet. The errands ahead of it in its ring go
    /// to the client first. Call `admitted` before the next one.
    bool take(Packet& packet);
    void admitted();

    /// Gives the client the errands that have been published, unless they are coming so fast that it pays to wait.
    void gather_errands();
    /// Empties a ring up to `index`, which is at most its write index. Only packets that are not due stay here.
    void take_below(QueueState& queue, std::uint64_t index);

    /// Counts a task that does not come through the ring.
    static void add(QueueState& queue) { ++queue.unfinished; }
    void finished(Task& task);

    /// Gives back the slots that barriers hold. Their order is already in the graph, so only back-pressure is lost.
    static void drop_holds(QueueState& queue);

private:
    /// A packet that came out of its ring before it was due.
    struct Early {
        /// Errands go ahead of the packet whose number they have, and among themselves by arrival.
        std::tuple<std::uint64_t, bool, std::uint64_t> rank;
        QueueState* queue;
        /// As bytes, which need no alignment.
        std::array<std::byte, sizeof(Packet)> packet;
    };

    bool take_from(QueueState& queue, Packet* due);
    void pass_errands(QueueState& queue, std::uint64_t end_index);
    void keep_early(QueueState& queue, const Packet& packet);
    bool has_early(bool numbered) const;
    Early take_early();
    void remove_if_done(QueueState& queue);

    alignas(64) std::atomic<std::uint64_t> stamped_{0};
    std::atomic<bool> has_errands_{false};
    alignas(64) std::atomic<std::uint64_t> taken_{0};
    std::atomic<std::uint64_t> errands_taken_{0};

    Client& client_;
    std::list<QueueState> queues_;
    /// The queue that gave the last packet most likely has the next.
    QueueState* last_source_ = nullptr;
    /// A heap, lowest rank first.
    std::vector<Early> early_;
    std::uint64_t early_arrivals_ = 0;
    std::vector<Task*> errands_;
    double next_gathering_time_ = 0;
};

}  // namespace tandem::detail
