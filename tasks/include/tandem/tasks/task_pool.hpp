#pragma once

#include <tandem/queues/doorbell.hpp>
#include <tandem/queues/spin_lock.hpp>
#include <tandem/tasks/task.hpp>

#include <array>
#include <functional>

namespace tandem::detail {

/// The records of one runtime. Any thread.
///
/// Each thread takes records from a *shelf* of its own, by going round it and passing over those in use. So a record
/// comes free by one store, from whichever thread, and the next ones to be taken can be fetched ahead.
class TaskPool {
public:
    /// It wakes `on_growth` when it has grown, so that somebody calls `trim` later.
    TaskPool(TaskOwner& owner, Doorbell& on_growth) : owner_(owner), on_growth_(on_growth) {}
    ~TaskPool();
    TaskPool(const TaskPool&) = delete;
    TaskPool& operator=(const TaskPool&) = delete;

    /// As `Task::open` leaves it.
    Task& take();

    /// Grows with each `take`.
    std::uint64_t taken();

    /// Calls `function(TaskPin)` for each task that has been submitted and has not finished, under no lock.
    void visit_unfinished(const std::function<void(TaskPin)>& function);

    /// Gives the pages of unused records back to the system. They stay mapped, and read as zero.
    void trim();
    bool is_large() const { return is_large_.load(std::memory_order_relaxed); }  // It guards no data.

private:
    struct Slab;

    struct alignas(64) Shelf {
        SpinLock lock;
        /// A list that only grows. Release and acquire publish a slab to `visit_unfinished`.
        std::atomic<Slab*> first{nullptr};
        /// The slabs up to this one are gone round.
        Slab* last = nullptr;
        Slab* current = nullptr;
        std::size_t index = 0;
        /// In this round.
        std::size_t passed = 0;
        std::size_t found_free = 0;
        std::uint64_t taken = 0;
    };

    void turn_to_next_slab(Shelf& shelf);

    TaskOwner& owner_;
    Doorbell& on_growth_;
    std::atomic<bool> is_large_{false};
    std::array<Shelf, 64> shelves_;
};

}  // namespace tandem::detail
