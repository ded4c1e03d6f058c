#pragma once

#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>

#include <memory>

namespace tandem::detail {

/// An accelerator made of host threads, one for each stream, and host memory that only it uses. It runs the bodies
/// that a GPU would run, and faults on an address that a GPU could not reach or on a kernel that throws.
std::unique_ptr<Accelerator> make_emulated_device(DeviceId id, const EmulatedSettings& settings);

}  // namespace tandem::detail
