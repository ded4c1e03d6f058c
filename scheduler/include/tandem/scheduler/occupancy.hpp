#pragma once

#include <tandem/devices/device_info.hpp>

namespace tandem::detail {

/// Some parallel work over the amount that fills `units` of a device. `pieces` are items for a GPU, and otherwise what
/// a thread takes at a time.
constexpr double occupancy(DeviceKind kind, double units, Index pieces) {
    // From this many for each multiprocessor on, a GPU's time grows with their number.
    constexpr double items_per_gpu_unit = 512;
    return static_cast<double>(pieces) / (kind == DeviceKind::gpu ? units * items_per_gpu_unit : units);
}

}  // namespace tandem::detail
