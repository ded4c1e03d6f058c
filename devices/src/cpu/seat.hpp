#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>

#include <atomic>
#include <cstdint>

namespace tandem::detail {

/// Where a worker that is looking for work can be handed a job. Sixteen threads that join and leave a job through one
/// lock take over 20 us; through their seats they need no lock.
///
/// Each change releases and acquires: an invitation publishes its job, and an offer what the worker did before.
class alignas(64) Seat {
public:
    /// These three are for the worker. `leave` gives the job that it was invited to, or null.
    void offer() { state_.store(free, std::memory_order_release); }
    bool is_invited() const { return state_.load(std::memory_order_relaxed) > free; }
    CpuJob* leave() {
        const std::uintptr_t state = state_.exchange(away, std::memory_order_acq_rel);
        return state > free ? reinterpret_cast<CpuJob*>(state) : nullptr;  // NOLINT(performance-no-int-to-ptr)
    }

    /// These two are false if the worker was elsewhere.
    bool invite(CpuJob& job) { return change(free, state_of(job)); }
    bool revoke(CpuJob& job) { return change(state_of(job), free); }

    /// Whether a worker has it. Under the crew's lock.
    bool is_taken = false;

private:
    enum : std::uintptr_t { away, free };

    static std::uintptr_t state_of(CpuJob& job) { return reinterpret_cast<std::uintptr_t>(&job); }

    bool change(std::uintptr_t from, std::uintptr_t to) {
        return state_.load(std::memory_order_relaxed) == from &&
               state_.compare_exchange_strong(from, to, std::memory_order_acq_rel);
    }

    std::atomic<std::uintptr_t> state_{away};
};

}  // namespace tandem::detail
