#pragma once

#include <tandem/devices/device_info.hpp>

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// How long one kernel takes on one device, as a function of the work in a chunk: its items times their work hint.
class CostCurve {
public:
    void observe(double work, double seconds);

    /// Nothing if all that was observed is too small to say.
    std::optional<double> seconds_for(double work) const;

    /// Whether the next chunk is worth the price of timing it. Each call counts as one chunk.
    bool should_time(double work);

private:
    /// The latest observations of chunks whose work is within a factor of two.
    struct SizeClass {
        int exponent;
        double work = 0;
        /// From the median rate, which one spike does not move.
        double seconds = 0;
        std::array<double, 3> seconds_per_work{};
        std::size_t observations = 0;
    };

    /// Sorted by exponent.
    std::vector<SizeClass> classes_;
    unsigned untimed_chunks_ = 0;
};

/// All that has been learnt about the kernels of one runtime.
class CostModel {
public:
    /// `kernel` is any address that stands for it. The reference is valid until the next call.
    CostCurve& curve(const void* kernel, DeviceId device) {
        std::vector<CostCurve>& by_device = curves_[kernel];
        if (by_device.size() <= static_cast<std::size_t>(device)) by_device.resize(device + 1);
        return by_device[device];
    }

    /// The latency of starting a chunk and hearing that it has ended.
    static double overhead_seconds(DeviceKind kind) { return kind == DeviceKind::cpu ? 1e-6 : 10e-6; }

    /// The time to move `bytes` to or from an accelerator, at the rate of a PCIe 4 x16 link.
    static double transfer_seconds(Index bytes) { return bytes > 0 ? 10e-6 + static_cast<double>(bytes) / 25e9 : 0; }

private:
    std::unordered_map<const void*, std::vector<CostCurve>> curves_;
};

}  // namespace tandem::detail
