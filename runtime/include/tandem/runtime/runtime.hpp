#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/runtime/runtime_options.hpp>
#include <tandem/runtime/stats.hpp>

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace tandem {

struct Workload;

namespace detail {
class Engine;
class Instance;
}  // namespace detail

/// Owns a set of devices and runs the work of its queues on them. Any thread may call any member, and a process may
/// have several runtimes. Buffers and events stay usable after their runtime has ended; queues then refuse work.
/// A child of `fork` needs a runtime of its own: all that it inherits throws Error if used, but may be destroyed.
class Runtime {
public:
    /// With `all`, the GPUs start in the background when the work calls for them or somebody waits for them, and join
    /// once ready. A device that the list names is ready on return. Throws UsageError for a malformed list, and Error,
    /// with the reason, if a named device is not there.
    explicit Runtime(RuntimeOptions options);
    explicit Runtime(std::string_view devices = {});

    /// Waits for all work, except inside one of this runtime's tasks: the work then ends in the background, and
    /// `exit` waits for it. Work that is still held back by a host access fails.
    ~Runtime();
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;

    /// Ends the runtime now, as its destructor would, for a caller who must know that its files were written: it throws
    /// Error if one was not, where the destructor can only warn. Throws UsageError inside one of this runtime's tasks.
    void close();

    /// The devices that kernels run on, once all have started. Host tasks run on the CPU even if it is not among them.
    std::vector<DeviceInfo> devices() const;

    /// The devices that `devices()` holds right now, without waiting for those that are still starting.
    std::vector<DeviceInfo> started_devices() const;

    /// The devices that did not start or have failed since, each with the reason. Waits as `devices()` does.
    std::vector<MissingDevice> missing_devices() const;

    /// The policy of the dispatches that name none.
    const Policy& policy() const;

    /// The objective of the queues that name none.
    const Objective& objective() const;

    /// What each kernel has done where, and why, by name. It counts the chunks that have completed.
    std::vector<KernelStats> stats() const;

    /// Reads the sensors of the devices that have started, by device number, which takes milliseconds. The CPU is among
    /// them even if the list leaves it out.
    std::vector<DevicePower> power() const;

    /// The steps that have been recorded since the last call, which the file then lacks. Throws UsageError unless the
    /// runtime records.
    Workload take_workload();

    /// Writes what has been learnt so far, for `RuntimeOptions::cost_model_file`. Throws Error.
    void save_cost_model(const std::filesystem::path& path) const;

    /// Another handle to this runtime, for a class that keeps one. It does not end the runtime, and may outlive it.
    Runtime borrow() const { return Runtime{instance_}; }

    /// For Tandem's own classes.
    std::shared_ptr<detail::Engine> engine() const;
    detail::Instance& instance() const;

private:
    explicit Runtime(std::shared_ptr<detail::Instance> instance) : instance_(std::move(instance)), is_borrowed_(true) {}

    std::shared_ptr<detail::Instance> instance_;
    bool is_borrowed_ = false;
};

}  // namespace tandem
