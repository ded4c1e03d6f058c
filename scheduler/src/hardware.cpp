#include <tandem/scheduler/hardware.hpp>

#include <algorithm>

namespace tandem::detail::hardware {

Peaks peaks_of(const DeviceInfo& device) {
    const double units = device.compute_units;
    if (device.kind == DeviceKind::gpu) {
        return {units * 128 * std::max(device.clock_hertz, 1e9),
                std::max(device.memory_bytes_per_second, 1 / link_seconds_per_byte)};
    }
    const double lanes = device.architecture == "avx512" ? 16 : device.architecture == "avx2" ? 8 : 4;
    return {units * lanes * 2.5e9, std::min(units * 10e9, 120e9)};
}

PowerDraw draw_of(const DeviceInfo& device) {
    const double units = device.compute_units;
    return device.kind == DeviceKind::cpu ? PowerDraw{5 + 1.5 * units, 5 + 7.5 * units}
                                          : PowerDraw{5 + 0.6 * units, 10 + 3 * units};
}

DeviceInfo typical_gpu() {
    return {.id = DeviceSet::capacity - 1,
            .name = {},
            .kind = DeviceKind::gpu,
            .model = {},
            .architecture = {},
            .compute_units = 64,
            .memory_bytes = Index{16} << 30,
            .clock_hertz = 1.8e9,
            .memory_bytes_per_second = 800e9};
}

double occupancy(DeviceKind kind, double units, Index pieces) {
    // From this many for each multiprocessor on, a GPU's time grows with their number.
    constexpr double items_per_gpu_unit = 512;
    return static_cast<double>(pieces) / (kind == DeviceKind::gpu ? units * items_per_gpu_unit : units);
}

}  // namespace tandem::detail::hardware
