#pragma once

#include "engine/task.hpp"

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

namespace tandem::detail {

/// The records of one engine. Any thread; it locks and allocates only while the number of live tasks is at a new high.
///
/// One free list would be the bottleneck of many submitters, so each thread takes from a *shelf* of its own, and
/// records go back to the shelf that they came from.
class TaskPool {
public:
    explicit TaskPool(Engine& engine) : engine_(engine) {}

    /// A blank record with one reference.
    Task& take();

    static void retain(Task& task) { task.references.fetch_add(1, std::memory_order_relaxed); }

    /// Releases references, and puts the records that come free back in one go for each shelf.
    class Returns {
    public:
        explicit Returns(TaskPool& pool) : pool_(pool) {}
        ~Returns() { put_back(); }
        Returns(const Returns&) = delete;
        Returns& operator=(const Returns&) = delete;

        /// Its inputs must have been dropped before the last release.
        void release(Task& task) {
            if (task.references.fetch_sub(1, std::memory_order_acq_rel) == 1) add(task);
        }

    private:
        void add(Task& task);
        void put_back() {
            if (first_ != nullptr) pool_.put_back(*std::exchange(first_, nullptr), *last_);
        }

        TaskPool& pool_;
        Task* first_ = nullptr;
        Task* last_ = nullptr;
    };

    void release(Task& task) { Returns{*this}.release(task); }

private:
    /// Both lists run through `next_free`.
    struct Shelf {
        /// Guards `spare`, by acquire and release. Nobody waits for it: there are other shelves.
        alignas(64) std::atomic<bool> is_in_use{false};
        Task* spare = nullptr;
        /// Records are pushed with release and all taken at once with acquire, which has no ABA problem.
        alignas(64) std::atomic<Task*> returned{nullptr};

        bool try_use() { return !is_in_use.exchange(true, std::memory_order_acquire); }
        void end_use() { is_in_use.store(false, std::memory_order_release); }
        Task* take_returned() {
            return returned.load(std::memory_order_relaxed) != nullptr
                       ? returned.exchange(nullptr, std::memory_order_acquire)
                       : nullptr;
        }
    };

    /// A list of records for an empty shelf: its returned ones, those of another shelf, or new ones.
    Task* refill(Shelf& shelf);
    void put_back(Task& first, Task& last);

    Engine& engine_;
    std::array<Shelf, 64> shelves_;
    std::mutex mutex_;
    std::deque<Task> records_;
};

}  // namespace tandem::detail
