#include <tandem/devices/device_table.hpp>

#include <tandem/devices/emulated/emulated_device.hpp>
#include <tandem/devices/gpu/gpu_device.hpp>
#include <tandem/devices/node_share.hpp>
#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string>
#include <thread>

namespace tandem::detail {
namespace {

std::string gpu_name(std::optional<int> number) {
    return number ? "gpu" + std::to_string(*number) : "gpu";
}

}  // namespace

DeviceTable::DeviceTable(const DeviceList& list) : cpu_(list.cpu), has_cpu_(list.has_cpu) {
    for (const GpuSettings& settings : list.gpus) {
        try {
            start_named_gpus(settings);
        } catch (const Error& error) {
            throw Error("device '" + gpu_name(settings.number) + "' is not available: " + error.what());
        }
    }
    for (const EmulatedSettings& settings : list.emulated) {
        if (!settings.start_seconds) add(make_emulated_device(next_id(), settings));
    }
}

void DeviceTable::add(std::unique_ptr<Accelerator> device) {
    if (next_id() == DeviceSet::capacity) throw UsageError("a runtime can have at most 64 devices");
    accelerators_[next_id() - 1] = std::move(device);
    next_id_.fetch_add(1, std::memory_order_release);
}

void DeviceTable::add(MissingDevice device) {
    const std::lock_guard lock{unstarted_mutex_};
    unstarted_.push_back(std::move(device));
}

void DeviceTable::start_named_gpus(const GpuSettings& settings) {
    const int count = count_gpus();
    const NodeShare share = NodeShare::of_this_process();
    if (settings.number >= count) throw Error("the last GPU is " + gpu_name(count - 1));
    for (int number = 0; number < count; ++number) {
        GpuSettings one = settings;
        one.number = number;
        if (settings.number ? settings.number == number : share.has_gpu(number, count))
            add(make_gpu_device(next_id(), one));
    }
}

const Device& DeviceTable::operator[](DeviceId id) const {
    if (id == cpu_device) return cpu_;
    return *accelerators_[id - 1];
}

DeviceSet DeviceTable::working() const {
    DeviceSet set{cpu_device};
    for (const auto& device : accelerators()) {
        if (!device->fault()) set.insert(device->id());
    }
    return set;
}

std::vector<DeviceInfo> DeviceTable::describe() const {
    std::vector<DeviceInfo> infos;
    for (const DeviceId id : listed()) infos.push_back((*this)[id].info());
    return infos;
}

std::vector<MissingDevice> DeviceTable::describe_missing() const {
    const std::lock_guard lock{unstarted_mutex_};
    std::vector<MissingDevice> missing = unstarted_;
    for (const auto& device : accelerators()) {
        if (device->fault()) missing.push_back({device->info().name, "lost after a fault: " + *device->fault()});
    }
    return missing;
}

void start_late_devices(const DeviceList& list, DeviceId first_id, const std::function<bool()>& are_wanted,
                        const std::function<void(std::unique_ptr<Accelerator>)>& started,
                        const std::function<void(MissingDevice)>& missing) {
    const auto attempt = [&](std::optional<int> number, auto step) {
        try {
            step();
        } catch (const std::exception& error) {
            missing({gpu_name(number), error.what()});
        }
    };
    DeviceId id = first_id;
    for (const EmulatedSettings& settings : list.emulated) {
        if (!settings.start_seconds) continue;
        std::this_thread::sleep_for(std::chrono::duration<double>{*settings.start_seconds});
        started(make_emulated_device(id++, settings));
    }
    int count = 0;
    if (list.any_gpus) attempt(std::nullopt, [&] { count = count_gpus(); });
    for (int number = 0; number < count && id < DeviceSet::capacity && are_wanted(); ++number) {
        const auto names_it = [&](const GpuSettings& named) { return named.number.value_or(number) == number; };
        if (std::ranges::any_of(list.gpus, names_it) || !NodeShare::of_this_process().has_gpu(number, count)) continue;
        attempt(number, [&] {
            started(make_gpu_device(id, {.number = number}));
            ++id;
        });
    }
}

}  // namespace tandem::detail
