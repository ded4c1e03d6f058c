#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>

namespace tandem::detail {

class Crew;

/// One thread's stay in a job, from joining it to leaving it. A job ends when it has no thread and no opening left.
class Shift {
public:
    Shift(Crew& crew, CpuJob& job, bool is_worker);

    const CpuJob& job() const { return job_; }

    /// For a job that shares itself: 0, 1, 2 and so on, each to one thread. Relaxed: posting published the work.
    Index claim() { return job_.cursor_.fetch_add(1, std::memory_order_relaxed); }
    bool is_withdrawn() const { return job_.is_withdrawn(); }

    /// There is work for one more thread.
    void offer() {
        if (job_.openings_.load(std::memory_order_relaxed) == 0) open(1);
    }

    /// No more threads need join. It takes effect as this one leaves.
    void close() { closes_ = true; }

    /// Whether urgent work is waiting, so that `carry_on` should be asked now.
    bool is_called_away() const { return urgent_openings_.load(std::memory_order_relaxed) > 0 && !job_.is_urgent(); }

    /// Gives the runtime a moment, which a thread should do every 200 us or so. False if urgent work needs this thread:
    /// it must then leave, and the job stays open for it.
    [[nodiscard]] bool carry_on();

private:
    friend class Crew;

    void open(int openings);

    Crew& crew_;
    CpuJob& job_;
    const std::atomic<Index>& urgent_openings_;
    /// And not a waiting thread, which runs no work but that which it waits for.
    bool is_worker_;
    bool closes_ = false;
    bool yields_ = false;
};

/// The code of a host task that shares itself.
constexpr KernelCode shared_host_code(std::string_view name, HostEntry entry) {
    return {.name = name, .cpu = {entry, entry, entry}, .is_host_task = true, .shares_itself = true};
}

}  // namespace tandem::detail
