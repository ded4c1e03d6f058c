#pragma once

#include <tandem/devices/cpu/piles.hpp>
#include <tandem/devices/launch.hpp>
#include <tandem/queues/spin_lock.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <utility>

namespace tandem::detail {

/// One launch on the CPU. Any number of threads work on it, and claim pieces of it until none is left.
class CpuJob {
public:
    struct Terms {
        InstructionSet instruction_set = InstructionSet::baseline;
        /// The most threads that may work on it at once.
        int threads = 1;
        /// Summed over the threads. 0: not known.
        double expected_seconds = 0;
    };

    /// Is asked between two pieces whether the thread should go on, and is told how long that has worked so far.
    class Pacer {
    public:
        virtual bool carry_on(std::chrono::nanoseconds busy_time) = 0;

    protected:
        ~Pacer() = default;
    };

    /// Makes the job ready. Whatever hands it to the threads publishes that.
    void reset(const Launch& launch, const Terms& terms);

    /// Has the threads take each tile of `tile_units` through this job and then through `later`, which has the same
    /// units, and is never worked on by itself. If a job fails, those after it stop.
    void tile_with(CpuJob& later, Index tile_units);

    /// Runs pieces on the calling thread. True if none is left, and false if the pacer has stopped it.
    bool work(Pacer& pacer) noexcept;

    Index units() const { return units_; }
    /// The units that no thread has claimed yet. Any thread.
    Range unclaimed_units() const;

    /// Ends the job at `choose(first unclaimed unit)`, which is no less than its argument, unless it ends sooner
    /// anyway. The threads spin meanwhile. One thread at a time.
    template <class Choose>
    void cut(Choose choose) {
        const Index old_end = end_.exchange(unsettled);
        try {
            end_.store(std::min(choose(std::min(cursor_.load(), old_end)), old_end));
        } catch (...) {
            end_.store(old_end);
            throw;
        }
    }

    /// Takes back the work that no thread has claimed. False if there was none. Any thread.
    bool withdraw();

    /// These are for after the last thread has left.
    const std::exception_ptr& failure() const { return failure_; }
    std::exception_ptr take_failure() { return std::exchange(failure_, nullptr); }
    /// Summed over the threads.
    double busy_seconds() const {
        return static_cast<double>(busy_nanoseconds_.load(std::memory_order_relaxed)) * 1e-9;
    }
    Piles& piles() { return piles_; }

private:
    class PieceRunner;

    void note_failure() noexcept;

    /// The end while a cut is being made.
    static constexpr Index unsettled = -1;

    Index settled_end() const;

    const Launch* launch_ = nullptr;
    Index units_ = 0;
    Terms terms_;
    Piles piles_;
    CpuJob* later_ = nullptr;
    Index tile_units_ = 0;

    alignas(64) SpinLock failure_lock_;
    std::exception_ptr failure_;
    /// Relaxed: it only spares work.
    std::atomic<bool> has_failed_{false};
    /// Relaxed: leaving orders it before the job's end.
    std::atomic<std::int64_t> busy_nanoseconds_{0};

    /// The first unit that nobody has claimed, and the end. Sequentially consistent: a thread moves the cursor and then
    /// reads the end, `cut` moves the end and then reads the cursor, so one of them notices the other.
    alignas(64) std::atomic<Index> cursor_{0};
    std::atomic<Index> end_{0};
};

}  // namespace tandem::detail
