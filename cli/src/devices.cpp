#include "commands.hpp"
#include "console.hpp"
#include "report.hpp"

#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <thread>

namespace tandem::cli {
namespace {

std::vector<DevicePower> read_sensors(const Runtime& runtime) {
    std::vector<DevicePower> readings = runtime.power();
    // RAPL has only a counter, so its power takes two readings.
    if (std::ranges::none_of(readings, [](const DevicePower& one) { return one.joules && !one.watts; }))
        return readings;
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    return runtime.power();
}

}  // namespace

ExitCode run(const ListDevices& command) {
    Runtime runtime;
    DeviceReport report{runtime.devices(), runtime.missing_devices(), read_sensors(runtime)};
    if (command.checks) report.checks = lab::check_devices(runtime);
    print(command.style == OutputStyle::json ? as_json(report) : as_text(report));
    const auto has_passed = [](const lab::DeviceCheck& check) { return check.failure.empty(); };
    return std::ranges::all_of(report.checks, has_passed) ? ExitCode::done : ExitCode::failed;
}

}  // namespace tandem::cli
