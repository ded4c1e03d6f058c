#include "commands.hpp"
#include "console.hpp"
#include "report.hpp"

#include <tandem/runtime/runtime.hpp>

namespace tandem::cli {

ExitCode run(const ListDevices& command) {
    const Runtime runtime;
    const DeviceReport report{runtime.devices(), runtime.missing_devices()};
    print(command.style == OutputStyle::json ? as_json(report) : as_text(report));
    return ExitCode::done;
}

}  // namespace tandem::cli
