#pragma once

// What the simulator assumes of every machine. The figures were chosen on the samples that `simulator_bench` does not
// hold out.

namespace tandem::lab::assumed {

// Reading a recording.

/// A kernel that took no longer than its memory traffic over this was bound by memory.
inline constexpr double memory_bound_part = 0.6;
/// Its arithmetic was hidden, and is taken to be this much.
inline constexpr double hidden_operations_per_byte = 0.25;
/// Unless the CPU showed it: a GPU then does it at this many times the CPU's part of the peak.
inline constexpr double hidden_gpu_advantage = 4;
/// The part of its launch that a chunk's recorded time includes, and the least of that time which is its own.
inline constexpr double timed_gpu_launch_seconds = 6e-6;
inline constexpr double timed_cpu_launch_seconds = 0.1e-6;
inline constexpr double least_own_part = 0.1;
/// Of a GPU that was recorded on.
inline constexpr double items_in_flight_per_unit = 2048;
inline constexpr double own_latency_seconds = 350e-9;
inline constexpr double host_latency_seconds = 1300e-9;

// A GPU.

/// An item holds its place this long besides waiting and computing, while its workgroup starts and drains.
inline constexpr double item_turnover_seconds = 400e-9;
/// A multiprocessor takes no less time for fewer items than this.
inline constexpr double least_items_per_unit = 256;
/// It reaches half of its peak with so many. Kernels of workgroups are written to need fewer.
inline constexpr double half_peak_items = 1536;
inline constexpr double half_peak_items_in_workgroups = 256;
/// Each workgroup fetches the halo of its items over the link anew.
inline constexpr double halo_traffic_factor = 1.5;
/// Of its memory's.
inline constexpr double cache_latency_part = 0.4;

// A CPU.

/// A core alone gets about this many times its even part of the memory's bandwidth.
inline constexpr double core_bandwidth_factor = 2;
/// In launches: choosing between devices for a kernel, and going on after a wait for its data.
inline constexpr double planning_launches = 1;
inline constexpr double resuming_launches = 1;

}  // namespace tandem::lab::assumed
