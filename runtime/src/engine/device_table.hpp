#pragma once

#include <tandem/devices/cpu/cpu_device.hpp>
#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace tandem::detail {

/// The devices of one runtime, numbered in the order in which they joined. Under the engine's lock, apart from `cpu`.
class DeviceTable {
public:
    /// Starts the CPU and the devices that `list` names. Throws Error.
    DeviceTable(const DeviceList& list, CpuDevice::Client& client);

    CpuDevice& cpu() { return cpu_; }
    const CpuDevice& cpu() const { return cpu_; }
    const Device& operator[](DeviceId id) const;
    const std::vector<std::unique_ptr<Accelerator>>& accelerators() const { return accelerators_; }
    DeviceId next_id() const { return static_cast<DeviceId>(accelerators_.size()) + 1; }

    /// Those that have not faulted, and those of them that the list offers to kernels.
    DeviceSet working() const;
    DeviceSet listed() const { return has_cpu_ ? working() : working().without(cpu_device); }

    void add(std::unique_ptr<Accelerator> device) { accelerators_.push_back(std::move(device)); }
    void add(MissingDevice device) { unstarted_.push_back(std::move(device)); }

    std::vector<DeviceInfo> describe() const;
    std::vector<MissingDevice> describe_missing() const;

private:
    void start_named_gpus(const GpuSettings& settings);

    CpuDevice cpu_;
    bool has_cpu_;
    std::vector<std::unique_ptr<Accelerator>> accelerators_;
    std::vector<MissingDevice> unstarted_;
};

/// Starts the GPUs that `list` allows but does not name, numbering them from `first_id`, and reports each.
void start_other_gpus(const DeviceList& list, DeviceId first_id,
                      const std::function<void(std::unique_ptr<Accelerator>)>& started,
                      const std::function<void(MissingDevice)>& missing);

}  // namespace tandem::detail
