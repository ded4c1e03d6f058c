#pragma once

#include <tandem/devices/device_info.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tandem {

/// What a figure of power or energy covers. Figures of different scopes cannot be compared.
enum class EnergyScope {
    /// The CPU's sockets, without their DRAM.
    cpu_package,
    /// A card, with its memory.
    gpu_board,
    /// An integrated GPU together with the CPU on its chip.
    whole_chip,
};

/// "CPU package", "GPU board" or "whole chip".
const char* to_string(EnergyScope scope);

/// What the sensors of one device say. A figure that no sensor gives is empty.
struct DevicePower {
    DeviceId device = cpu_device;
    /// "NVML", "amdgpu", "RAPL", "cpufreq" or "RAPL and cpufreq". Empty if the device has no sensor.
    std::string source = {};
    /// Why some or all of the figures are empty, if that is known.
    std::string missing = {};

    std::optional<double> clock_hertz = {};
    std::optional<double> highest_clock_hertz = {};
    /// The most that the present settings allow.
    std::optional<double> allowed_clock_hertz = {};
    /// The clock of an idle device says nothing of its speed.
    std::optional<bool> is_idle = {};
    /// Such as "power cap". Being idle is none.
    std::optional<std::vector<std::string>> throttle_reasons = {};
    /// What steers the clock, such as "powersave", and the version of the driver.
    std::string governor = {};
    std::string driver = {};

    EnergyScope scope = EnergyScope::cpu_package;
    std::optional<double> watts = {};
    std::optional<double> limit_watts = {};
    /// Since some earlier moment, so only differences count. NVML's moves about ten times a second.
    std::optional<double> joules = {};
    /// `joules` is summed from samples of the power, and not read from a counter.
    bool is_estimate = false;
};

/// What a device draws when it is idle, and when all of it works at its highest clock.
struct PowerDraw {
    double idle_watts = 0;
    double busy_watts = 0;
};

/// What a runtime may do about power, and where it finds the sensors.
struct PowerOptions {
    /// Whether an objective may change clocks, and the power limit of a GPU. These affect the whole machine and need
    /// privileges. They are put back when the runtime ends or, after a kill, when the next one starts.
    bool may_set_clocks = false;
    bool may_set_limits = false;
    /// By device name, in place of Tandem's guess. For a device without an energy sensor, this is all that is known.
    std::map<std::string, PowerDraw> assumed = {};

    /// Empty: what TANDEM_SYSFS says, or else /sys.
    std::filesystem::path sysfs = {};
    /// Empty: what TANDEM_NVML says, or else libnvidia-ml.so.1.
    std::filesystem::path nvml_library = {};
    /// Where the settings to put back are noted. Empty: what TANDEM_JOURNAL says, or else /dev/shm/tandem-UID.
    std::filesystem::path journal_folder = {};
};

/// Puts back the clocks and limits that a process which has died left changed, as every Runtime does at its start.
/// Returns a message for each that could not be put back.
std::vector<std::string> restore_power_settings(const PowerOptions& options = {});

}  // namespace tandem
