#pragma once

#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>

namespace tandem::detail {

/// The CPU's cores. Its `compute_units` are the most threads that may be at work at once.
class CpuDevice final : public Device {
public:
    explicit CpuDevice(const CpuSettings& settings);

    bool can_run(const KernelCode& code) const override { return code.cpu[0] != nullptr; }

    InstructionSet instruction_set() const { return instruction_set_; }
    /// The most of those threads that a oneTBB arena can give.
    int arena_threads() const { return arena_threads_; }

private:
    InstructionSet instruction_set_;
    int arena_threads_;
};

}  // namespace tandem::detail
