#pragma once

#include <tandem/engine/engine.hpp>
#include <tandem/runtime/runtime_options.hpp>
#include <tandem/runtime/stats.hpp>

#include "power/monitor.hpp"
#include "records/records.hpp"

#include <mutex>

namespace tandem::detail {

/// What stands behind a Runtime: its devices and engine, and the sensors and files around them. Any thread.
class Instance {
public:
    /// `given` has no empty policy or handler. `on_gpu` is as for the engine.
    Instance(const DeviceList& list, RuntimeOptions given, void (*on_gpu)());

    /// Waits for all work, ends the threads and writes the files. Returns why files were not written. A further call
    /// only waits for the first.
    std::vector<std::string> shut_down();

    std::vector<KernelStats> stats();
    /// Throws UsageError.
    Workload take_workload();
    /// Throws Error.
    void save_cost_model(const std::filesystem::path& path);

    // In the order in which they depend on each other.
    RuntimeOptions options;
    const double start_time = now_seconds();
    DeviceTable devices;
    /// When the devices that the list names had started.
    const double ready_time = now_seconds();
    Records records{devices, options};
    PowerMonitor power_monitor{engine, options.power, options.on_warning};
    Engine engine;

private:
    std::vector<std::string> write_files();

    std::once_flag shutting_down_;
};

}  // namespace tandem::detail
