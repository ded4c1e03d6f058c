#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/queues/failure.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tandem {

class Policy;

namespace detail {
class Engine;
}

struct RuntimeOptions {
    /// `all`, or names with options, such as `cpu:threads=4,gpu0`. Empty: what TANDEM_DEVICES says, or else `all`.
    std::string devices = {};
    /// How dispatches are shared between devices. Null: `adaptive()`.
    std::shared_ptr<const Policy> policy = {};
    /// Empty: such failures are printed to standard error.
    FailureHandler on_unobserved_failure = {};
};

/// Owns a set of devices and runs the work of its queues on them. Any thread may call any member, and a process may
/// have several runtimes. Buffers and events stay usable after their runtime has ended; queues then refuse work.
class Runtime {
public:
    /// With `all`, the GPUs start in the background and join when they are ready. A device that the list names is ready
    /// on return. Throws UsageError for a malformed list, and Error, with the reason, if a named device is not there.
    explicit Runtime(RuntimeOptions options);
    explicit Runtime(std::string_view devices = {});

    /// Waits for all work. It must not run inside one of this runtime's tasks. Work that is still held back by a
    /// host access fails.
    ~Runtime();
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;

    /// The devices that kernels run on, once all have started. Host tasks run on the CPU even if it is not among them.
    std::vector<DeviceInfo> devices() const;

    /// The devices that `devices()` holds right now, without waiting for those that are still starting.
    std::vector<DeviceInfo> started_devices() const;

    /// The devices that did not start or have failed since, each with the reason. Waits as `devices()` does.
    std::vector<MissingDevice> missing_devices() const;

    /// For Tandem's own classes.
    const std::shared_ptr<detail::Engine>& engine() const { return engine_; }

private:
    std::shared_ptr<detail::Engine> engine_;
};

}  // namespace tandem
