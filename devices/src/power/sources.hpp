#pragma once

// The kinds of sensor and knob. Each function throws Error, with the reason, if there is none at that place.

#include <tandem/devices/power/knob.hpp>
#include <tandem/devices/power/sensor.hpp>

#include <filesystem>

namespace tandem::detail {

std::unique_ptr<Sensor> open_cpu_sensor(const std::filesystem::path& sysfs);
std::unique_ptr<Knob> open_cpufreq_knob(const std::filesystem::path& sysfs);

/// `folder` is that of the PCI device.
bool is_amdgpu(const std::filesystem::path& folder);
std::unique_ptr<Sensor> open_amdgpu_sensor(const std::filesystem::path& folder, bool is_integrated);
std::unique_ptr<Knob> open_amdgpu_knob(const std::filesystem::path& folder, KnobKind kind);

std::unique_ptr<Sensor> open_nvml_sensor(const std::filesystem::path& library, const std::string& pci_address);
std::unique_ptr<Knob> open_nvml_knob(const std::filesystem::path& library, const std::string& pci_address,
                                     KnobKind kind);

/// Such as "cpu-clock" or "0000:01:00.0-limit". It is enough to find the knob again.
std::string knob_name(const DeviceInfo& device, KnobKind kind);
std::unique_ptr<Knob> open_knob(const std::string& name, const PowerOptions& options);
std::filesystem::path journal_folder(const PowerOptions& options);

/// For a clock that takes any value.
std::vector<double> even_levels(double lowest, double highest);

}  // namespace tandem::detail
