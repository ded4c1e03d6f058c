#pragma once

#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>

#include <memory>

namespace tandem::detail {

/// The number of GPUs, which is at least 1: without any, this throws an Error that says why. The first call in a
/// process loads the driver, which is slow.
int count_gpus();

/// Starts the GPU that `settings.number` names, which is slow. Throws Error.
std::unique_ptr<Accelerator> make_gpu_device(DeviceId id, const GpuSettings& settings);

}  // namespace tandem::detail
