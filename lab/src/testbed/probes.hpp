#pragma once

#include "testbed/testbed.hpp"

namespace tandem::lab {

/// Small kernels that each measure one property of a device. Each function gives `repeat` samples.
class Probes {
public:
    Probes(Runtime& runtime, int repeat);

    MemoryFigures memory(DeviceId device, Placement placement);
    /// In GB/s.
    Samples copies(DeviceId device, bool to_host);
    /// In GB/s, of the CPU and this device reading the host's memory at once, with that share for the device.
    Samples joint_reading(DeviceId device, double share);
    /// In microseconds: an empty kernel and the wait for it, and what fetching its result adds.
    Samples launch(DeviceId device, bool fetches_result);
    Samples gflops(DeviceId device);

private:
    template <class Before, class Timed>
    Samples sample(double amount, Before before, Timed timed);

    Runtime& runtime_;
    int repeat_;
    /// Far more than any cache holds, unless an emulated device would take long for that.
    Index bytes_;
};

/// `with_power` takes some seconds more, and is otherwise guessed.
Platform measure_platform(const DeviceLists& devices, bool with_power);

}  // namespace tandem::lab
