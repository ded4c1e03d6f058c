#include "power/sources.hpp"

#include <tandem/queues/error.hpp>

#include <unistd.h>

#include <cmath>
#include <cstdlib>

namespace tandem {

const char* to_string(EnergyScope scope) {
    switch (scope) {
        case EnergyScope::cpu_package: return "CPU package";
        case EnergyScope::gpu_board: return "GPU board";
        case EnergyScope::whole_chip: break;
    }
    return "whole chip";
}

namespace detail {
namespace {

namespace fs = std::filesystem;

/// A program that runs with more privileges than its user must not take these from the environment.
fs::path place(const fs::path& given, const char* variable, const fs::path& otherwise) {
    if (!given.empty()) return given;
    const char* value = secure_getenv(variable);
    return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path sysfs_root(const PowerOptions& options) {
    return place(options.sysfs, "TANDEM_SYSFS", "/sys");
}

fs::path nvml_library(const PowerOptions& options) {
    return place(options.nvml_library, "TANDEM_NVML", "libnvidia-ml.so.1");
}

fs::path pci_folder(const PowerOptions& options, const std::string& address) {
    if (address.empty()) throw Error("it is no PCI device");
    return sysfs_root(options) / "bus/pci/devices" / address;
}

}  // namespace

fs::path journal_folder(const PowerOptions& options) {
    // The settings last until the machine restarts, and so does this folder.
    return place(options.journal_folder, "TANDEM_JOURNAL", "/dev/shm/tandem-" + std::to_string(geteuid()));
}

std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device, const PowerOptions& options) {
    if (device.kind == DeviceKind::cpu) return open_cpu_sensor(sysfs_root(options));
    const fs::path folder = pci_folder(options, device.pci_address);
    return is_amdgpu(folder) ? open_amdgpu_sensor(folder, device.integrated)
                             : open_nvml_sensor(nvml_library(options), device.pci_address);
}

std::string knob_name(const DeviceInfo& device, KnobKind kind) {
    return (device.kind == DeviceKind::cpu ? "cpu" : device.pci_address) +
           (kind == KnobKind::clock ? "-clock" : "-limit");
}

std::unique_ptr<Knob> open_knob(const std::string& name, const PowerOptions& options) {
    if (name == "cpu-clock") return open_cpufreq_knob(sysfs_root(options));
    if (name == "cpu-limit" || !(name.ends_with("-clock") || name.ends_with("-limit")))
        throw Error("there is no such setting");
    const KnobKind kind = name.ends_with("-clock") ? KnobKind::clock : KnobKind::limit;
    const std::string address = name.substr(0, name.rfind('-'));
    const fs::path folder = pci_folder(options, address);
    return is_amdgpu(folder) ? open_amdgpu_knob(folder, kind) : open_nvml_knob(nvml_library(options), address, kind);
}

std::vector<double> even_levels(double lowest, double highest) {
    constexpr int count = 8;
    std::vector<double> levels(count);
    for (int level = 0; level < count; ++level) levels[level] = std::lerp(lowest, highest, level / (count - 1.0));
    return levels;
}

}  // namespace detail
}  // namespace tandem
