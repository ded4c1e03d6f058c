#pragma once

// What a recording says of its kernels, whatever the machine.

#include <tandem/runtime/workload.hpp>

namespace tandem::lab {

/// What a whole dispatch does on one kind of device.
struct KernelCost {
    /// Those that a processor could have done at its peak in the time that the arithmetic takes.
    double operations = 0;
    /// Of those, the ones that more of a CPU's threads do not shorten.
    double serial_operations = 0;
    /// The traffic to memory, as a multiple of the bytes in its footprints. Gathers make it more.
    double traffic_factor = 1;
    /// False if that factor holds what the recording machine's cache has spared.
    bool is_without_cache = true;
    /// Where a GPU took longer on zero-copy memory than its footprints explain: as bytes that it fetched, and as times
    /// that an item waited for the host. The second is for grids too small to keep a link busy.
    double uncached_bytes = 0;
    double uncached_waits = 0;
};

struct StepCost {
    KernelCost cpu;
    KernelCost gpu;
};

/// By step. A kernel that ran on only one kind of device is taken to reach the same part of the peak on the other.
std::vector<StepCost> infer_costs(const Workload& workload);

/// The bytes that a kernel reads of an access's footprint, and writes, in the whole grid.
struct Touched {
    double read;
    double written;
};
Touched touched_by(const Workload::Step& step, const Workload::Access& access);

/// What a GPU loses of its peak in one launch, in items.
struct Ramp {
    Ramp(double units, bool has_workgroups);

    /// Fewer take no less time.
    double least;
    /// What its last workgroups add, while they leave it part idle.
    double tail;
};

/// How long one item holds one of a GPU's places, if it waits for memory of that latency.
double holding_seconds(const Workload::Step& step, double latency_seconds);

inline bool fetches_values(const Workload::Access& access) {
    return access.mode != AccessMode::append && detail::needs_values(access.mode);
}

}  // namespace tandem::lab
