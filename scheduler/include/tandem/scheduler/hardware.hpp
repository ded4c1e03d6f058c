#pragma once

// What is assumed of a machine, from its make, until it has been measured.

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/power.hpp>

namespace tandem::detail::hardware {

/// A launch with its completion, and what a kernel adds to a stream that is running anyway.
inline constexpr double launch_seconds = 10e-6;
inline constexpr double chained_launch_seconds = 3e-6;
/// What a kernel's first launch adds, for its code and its memory.
inline constexpr double first_launch_seconds = 1e-3;
/// Sharing a job with a thread that is awake.
inline constexpr double sharing_seconds = 6e-6;
/// The data that stays in the cache of one core.
inline constexpr Index core_cache_bytes = Index{256} << 10;
/// A PCIe 4 x16 link. Pinning or staging host memory takes about as long again.
inline constexpr double link_seconds_per_byte = 1 / 25e9;
/// Starting a GPU, and ending its driver with the process.
inline constexpr double gpu_start_seconds = 0.25;
inline constexpr double gpu_end_seconds = 0.1;
/// The part of a device's working power that goes with its clock alone, and not with the voltage.
inline constexpr double linear_power = 0.3;

struct Peaks {
    /// Each lane counts one a cycle.
    double operations_per_second = 1;
    double bytes_per_second = 1;
};

Peaks peaks_of(const DeviceInfo& device);
PowerDraw draw_of(const DeviceInfo& device);

/// Stands for one that has not started, whose make is not known: a middling card.
DeviceInfo typical_gpu();

/// Some parallel work over the amount that fills `units` of a device. `pieces` are items for a GPU, and otherwise what
/// a thread takes at a time.
double occupancy(DeviceKind kind, double units, Index pieces);

}  // namespace tandem::detail::hardware
