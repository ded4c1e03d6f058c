#pragma once

#include <tandem/devices/device_info.hpp>

#include <algorithm>

namespace tandem::detail {

/// Among the kernels that take turns on one buffer, the one with most to lose from leaving its fastest device.
///
/// A small kernel that runs elsewhere gains a little, and makes that kernel either fetch the data back or follow it.
/// Plans are made one dispatch at a time, so this is how the small one learns of that price.
class Anchor {
public:
    /// `kernel` is any address that stands for one. On its next best device it would take `loss_seconds` longer.
    void note_plan(const void* kernel, DeviceId fastest, double loss_seconds) {
        if (kernel == kernel_ || loss_seconds > loss_seconds_ || uses_left_ == 0) {
            kernel_ = kernel;
            device_ = fastest;
            loss_seconds_ = loss_seconds;
        }
        note_use(kernel);
    }

    void note_use(const void* kernel) { uses_left_ = kernel == kernel_ ? lifetime : std::max(uses_left_ - 1, 0); }

    /// The most that it can cost the anchor if `kernel` takes the data to `device`.
    double most_harm(const void* kernel, DeviceId device) const {
        return uses_left_ > 0 && kernel != kernel_ && device != device_ ? loss_seconds_ : 0;
    }

private:
    /// The uses by other kernels after which an anchor no longer seems to come back.
    static constexpr int lifetime = 8;

    const void* kernel_ = nullptr;
    DeviceId device_ = cpu_device;
    double loss_seconds_ = 0;
    int uses_left_ = 0;
};

}  // namespace tandem::detail
