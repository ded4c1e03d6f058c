#pragma once

#include <tandem/engine/services.hpp>

namespace tandem::detail {

/// Runs host tasks. Any thread.
class HostTasks {
public:
    explicit HostTasks(Services& services) : services_(services) {}

    /// Gets the data of a task from a ready list, calls its body, and finishes it. If the data is still on its way, the
    /// task is *parked*, and goes back to a ready list when a device has made progress.
    void run(Task& task) noexcept;
    /// Finishes one that is not to run.
    void drop(Task& task) noexcept;

    void poll() noexcept;
    bool needs_polling() const { return has_parked_.load(); }

private:
    bool try_call_plainly(Task& task);
    bool try_call(Task& task, Run& run);
    void finish(Task& task) noexcept;

    Services& services_;
    /// Sequentially consistent: it announces work to the poller on its way to sleep.
    std::atomic<bool> has_parked_{false};
    alignas(64) SpinLock lock_;
    TaskList parked_;
    Retry retry_;
};

}  // namespace tandem::detail
