#pragma once

#include <tandem/devices/cpu/piles.hpp>
#include <tandem/devices/launch.hpp>
#include <tandem/queues/spin_lock.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

namespace tandem::detail {

/// Identifies one wait, so that the waiting thread can find the jobs that it depends on.
using WaitId = std::uint64_t;

/// One launch on the CPU. Any number of threads join it, and claim pieces of it until none is left.
class CpuJob {
public:
    struct Terms {
        /// The most threads that may work on it at once.
        int threads = 1;
        /// Summed over the threads. 0: not known.
        double expected_seconds = 0;
        bool notes_start = false;
    };

    /// Makes the job ready to be posted. `wanted_by` names the wait that may help with it, and can change meanwhile.
    void reset(const Launch& launch, const std::atomic<WaitId>& wanted_by, const Terms& terms);

    /// The units that no thread has claimed yet. Any thread, while the job is posted.
    Range unclaimed_units() const;

    /// Ends the job at `choose(first unclaimed unit)`, which is no less than its argument, unless it ends sooner
    /// anyway. The threads spin meanwhile. One thread at a time, while the job is posted.
    template <class Choose>
    void cut(Choose choose) noexcept {
        const Index old_end = end_.exchange(unsettled);
        end_.store(std::min(choose(std::min(cursor_.load(), old_end)), old_end));
    }

    /// Takes back the work that no thread has claimed. False if there was none. A job that shares itself is only told.
    /// Any thread, while the job is posted.
    bool withdraw();
    bool is_withdrawn() const { return is_withdrawn_.load(std::memory_order_relaxed); }  // It guards no data.

    bool is_urgent() const { return is_urgent_; }

    /// These seven are for after the job has finished.
    /// Whether a thread that waits for it was one of several that worked on it.
    bool was_shared_with_waiter() const { return has_had_waiter_ && has_had_worker_; }
    bool was_ended_by_waiter() const { return was_ended_by_waiter_; }
    /// Whether some of its threads had to be called in.
    bool started_cold() const { return started_cold_; }
    const std::exception_ptr& failure() const { return failure_; }
    /// When the first thread joined, by `now_seconds`, if that was to be noted.
    double start_time() const { return start_time_.load(std::memory_order_relaxed); }
    /// Summed over the threads.
    double busy_seconds() const {
        return static_cast<double>(busy_nanoseconds_.load(std::memory_order_relaxed)) * 1e-9;
    }
    Piles& piles() { return piles_; }

private:
    friend class Crew;
    friend class PieceRunner;
    friend class ReadyList;
    friend class Shift;

    /// The end while a cut is being made.
    static constexpr Index unsettled = -1;

    Index settled_end() const;

    const Launch* launch_ = nullptr;
    const std::atomic<WaitId>* wanted_by_ = nullptr;
    Index units_ = 0;
    Terms terms_;
    Piles piles_;
    bool is_urgent_ = false;
    std::atomic<bool> is_withdrawn_{false};
    /// A job that should be brief starts with one thread. Relaxed: it only elects the thread that opens it to others.
    std::atomic<bool> is_open_to_all_{false};

    // Under the crew's lock.
    CpuJob* previous_ = nullptr;
    CpuJob* next_ = nullptr;
    /// How many more threads may join. The job is in the ready list while this is above 0. Its threads also read
    /// it without the lock, relaxed: a stale 0 costs them the lock, and one that joins comes for the work anyway.
    std::atomic<int> openings_{0};
    int runners_ = 0;
    bool has_had_waiter_ = false;
    bool has_had_worker_ = false;
    bool was_ended_by_waiter_ = false;
    bool started_cold_ = false;

    /// The invited workers that have not left. Together they count as one runner. Each leaves with a release, and the
    /// last one acquires.
    alignas(64) std::atomic<int> guests_{0};
    /// Relaxed: it only spares the later guests a look for invitations that nobody has followed.
    std::atomic<bool> is_drained_{false};

    SpinLock failure_mutex_;
    std::exception_ptr failure_;
    /// Relaxed: leaving orders them before the job's end.
    std::atomic<double> start_time_{0};
    std::atomic<std::int64_t> busy_nanoseconds_{0};

    /// The first unit that nobody has claimed, and the end. Sequentially consistent: a thread moves the cursor and then
    /// reads the end, `cut` moves the end and then reads the cursor, so one of them notices the other.
    alignas(64) std::atomic<Index> cursor_{0};
    std::atomic<Index> end_{0};
};

}  // namespace tandem::detail
