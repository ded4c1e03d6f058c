#pragma once

#include <tandem/devices/launch.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

namespace tandem::detail {

/// Identifies one wait, so that the waiting thread can find the jobs that it depends on.
using WaitId = std::uint64_t;

/// One launch on the CPU. Any number of threads join it, and claim pieces of it until none is left.
class CpuJob {
public:
    /// What a thread has appended to the list of one binding.
    struct Appended {
        int binding;
        Pile pile;
    };

    /// Makes the job ready to be posted. `wanted_by` names the wait that may help with it, and can change meanwhile.
    void reset(const Launch& launch, const std::atomic<WaitId>& wanted_by);

    /// These three are for after the job has finished.
    const std::exception_ptr& failure() const { return failure_; }
    /// Summed over the threads.
    double busy_seconds() const { return busy_seconds_; }
    std::vector<Appended>& appended() { return appended_; }

private:
    friend class Crew;
    friend class PieceRunner;
    friend class ReadyList;

    const Launch* launch_ = nullptr;
    const std::atomic<WaitId>* wanted_by_ = nullptr;
    Index units_ = 0;

    // Under the crew's lock.
    CpuJob* previous_ = nullptr;
    CpuJob* next_ = nullptr;
    /// How many more threads may join. The job is in the ready list while this is above 0.
    int openings_ = 0;
    int runners_ = 0;
    /// A job that should be brief starts with one thread.
    bool is_open_to_all_ = false;

    std::mutex results_mutex_;
    std::exception_ptr failure_;
    double busy_seconds_ = 0;
    std::vector<Appended> appended_;

    /// The first unit that nobody has claimed. Relaxed: pieces share no data, and the crew's lock orders their results.
    alignas(64) std::atomic<Index> cursor_{0};
};

}  // namespace tandem::detail
