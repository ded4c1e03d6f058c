#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/device_list.hpp>

namespace tandem::detail {

/// The warp width that workgroup kernels see on the CPU.
inline constexpr int cpu_warp_size = 32;

/// The best instruction set that this CPU has and `settings` allow.
InstructionSet choose_instruction_set(const CpuSettings& settings);

DeviceInfo describe_cpu(const CpuSettings& settings);

}  // namespace tandem::detail
