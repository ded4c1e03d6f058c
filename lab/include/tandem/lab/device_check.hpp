#pragma once

#include <tandem/runtime/runtime.hpp>

#include <string>
#include <vector>

namespace tandem::lab {

/// How one device did with one kind of kernel.
struct DeviceCheck {
    std::string device;
    /// Such as "workgroups".
    std::string subject;
    /// Empty if it passed.
    std::string failure;
};

/// Runs a small kernel of each kind on each device, and compares the results with the host's. It takes a moment.
std::vector<DeviceCheck> check_devices(Runtime& runtime);

}  // namespace tandem::lab
