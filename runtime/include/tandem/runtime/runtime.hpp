#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/power.hpp>
#include <tandem/queues/failure.hpp>
#include <tandem/runtime/stats.hpp>
#include <tandem/scheduler/objective.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tandem {

class Policy;
struct Workload;

using WarningHandler = std::function<void(const std::string& message)>;

namespace detail {
class Engine;
}

/// Refers to a `tbb::task_arena` of the application, without oneTBB's headers.
class Arena {
public:
    Arena() = default;
    template <class TaskArena>
    Arena(TaskArena& arena) requires requires {
        arena.max_concurrency();
    } : enqueue_([&arena](std::function<void()> task) { arena.enqueue(std::move(task)); }),
        threads_(arena.max_concurrency()) {
    }

private:
    friend class Runtime;

    std::function<void(std::function<void()>)> enqueue_;
    int threads_ = 0;
};

struct RuntimeOptions {
    /// `all`, or names with options, such as `cpu:threads=4,gpu0`. Empty: what TANDEM_DEVICES says, or else `all`.
    std::string devices = {};
    /// How dispatches are shared between devices. Null: `adaptive()`.
    std::shared_ptr<const Policy> policy = {};
    /// Empty: such failures are printed to standard error.
    FailureHandler on_unobserved_failure = {};
    /// Is told of trouble that stops nothing, such as a damaged cost model, under the same terms. Empty: standard
    /// error.
    WarningHandler on_warning = {};
    /// Written when the runtime ends, for Perfetto or chrome://tracing. Empty: what TANDEM_TRACE says, or no trace.
    std::filesystem::path trace_file = {};
    /// Read at the start, if it is there, and written at the end. Empty: what TANDEM_COST_MODEL says, or none.
    std::filesystem::path cost_model_file = {};
    /// Every index of every task is checked against its footprint, not only some of the first, and `overwrites` must
    /// set every element. It is slow, and runs the work of GPUs on the CPU. TANDEM_CHECKED=1 sets it too.
    bool checked = false;
    /// Whether the inputs of a dispatch that has to wait are copied ahead of it.
    bool prefetch = true;
    /// The CPU's workers are tasks of this arena, which must outlive the runtime, and `threads` defaults to its size.
    /// Empty: the runtime has an arena of its own.
    Arena arena = {};
    /// For the queues that name none. Any other than `least_time` takes the place of a policy that rebalances.
    Objective objective = {};
    PowerOptions power = {};
    /// Written when the runtime ends: a workload for the lab's simulator. Empty: what TANDEM_RECORD says, or none.
    std::filesystem::path record_file = {};
    /// It records even without a file, for `Runtime::take_workload`.
    bool records = false;
};

/// Owns a set of devices and runs the work of its queues on them. Any thread may call any member, and a process may
/// have several runtimes. Buffers and events stay usable after their runtime has ended; queues then refuse work.
/// A child of `fork` needs a runtime of its own: all that it inherits throws Error if used, but may be destroyed.
class Runtime {
public:
    /// With `all`, the GPUs start in the background, after 250 ms or when somebody waits for them, and join when they
    /// are ready. A device that the list names is ready on return. Throws UsageError for a malformed list, and Error,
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
    Runtime borrow() const { return Runtime{engine_}; }

    /// For Tandem's own classes.
    const std::shared_ptr<detail::Engine>& engine() const { return engine_; }

private:
    explicit Runtime(std::shared_ptr<detail::Engine> engine) : engine_(std::move(engine)), is_borrowed_(true) {}

    std::shared_ptr<detail::Engine> engine_;
    bool is_borrowed_ = false;
};

}  // namespace tandem
