#pragma once

#include <tandem/devices/cpu/cpu_device.hpp>
#include <tandem/devices/device.hpp>
#include <tandem/devices/device_list.hpp>

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace tandem::detail {

/// The devices of one runtime, numbered in the order in which they joined. Any thread, but only one adds to it.
class DeviceTable {
public:
    /// Starts the CPU and the devices that `list` names. Throws Error.
    explicit DeviceTable(const DeviceList& list);

    const CpuDevice& cpu() const { return cpu_; }
    const Device& operator[](DeviceId id) const;
    std::span<const std::unique_ptr<Accelerator>> accelerators() const {
        return std::span{accelerators_}.first(next_id() - 1);
    }
    DeviceId next_id() const { return next_id_.load(std::memory_order_acquire); }

    /// Those that have not faulted, and those of them that the list offers to kernels.
    DeviceSet working() const;
    DeviceSet listed() const { return has_cpu_ ? working() : working().without(cpu_device); }

    void add(std::unique_ptr<Accelerator> device);
    void add(MissingDevice device);

    std::vector<DeviceInfo> describe() const;
    std::vector<MissingDevice> describe_missing() const;

private:
    void start_named_gpus(const GpuSettings& settings);

    CpuDevice cpu_;
    bool has_cpu_;
    std::array<std::unique_ptr<Accelerator>, DeviceSet::capacity - 1> accelerators_;
    /// Release and acquire publish a device.
    std::atomic<DeviceId> next_id_{cpu_device + 1};
    mutable std::mutex unstarted_mutex_;
    std::vector<MissingDevice> unstarted_;
};

/// Starts the devices that the constructor has left out, numbering them from `first_id`, and reports each. Starting the
/// driver takes half of the time, so it asks `are_wanted` after that, before each GPU.
void start_late_devices(const DeviceList& list, DeviceId first_id, const std::function<bool()>& are_wanted,
                        const std::function<void(std::unique_ptr<Accelerator>)>& started,
                        const std::function<void(MissingDevice)>& missing);

}  // namespace tandem::detail
