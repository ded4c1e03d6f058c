#pragma once

// How a kernel's time on the recording machine becomes its demands on another.

#include <tandem/lab/simulator.hpp>

#include "simulator/hardware.hpp"

namespace tandem::lab {

/// What a whole dispatch does, whatever the machine.
struct KernelCost {
    /// Those that a processor could have done at its peak in the time that the arithmetic takes.
    double operations;
    /// The traffic to memory, as a multiple of the bytes in its footprints. Caches make it less, gathers more.
    double traffic_factor;
};

/// From the recorded device of this kind, or else from another: the kernel is then taken to reach the same part of the
/// peak here.
KernelCost infer_cost(const Workload& workload, const Workload::Step& step, const Platform& platform, DeviceKind kind);

/// The part of a grid that fills `units` of such a device. It is above 1 for a grid that cannot.
double saturating_share(const Workload::Step& step, DeviceKind kind, double units);

/// One chunk, as its costs depend on it.
struct ChunkShape {
    DeviceId device;
    /// Of the grid, and of the device's units.
    double share;
    double units;
    /// For the whole grid, in the host's memory and in the device's own.
    double host_bytes;
    double own_bytes;
    /// Those of `host_bytes` that are written.
    double written_host_bytes = 0;
};

/// For all of the chunk.
Demand demand_of(const KernelCost& cost, const Workload::Step& step, const ChunkShape& chunk, const Hardware& hardware,
                 std::optional<Bound> relief);

}  // namespace tandem::lab
