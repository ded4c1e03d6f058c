#pragma once

#include <tandem/devices/launch.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/scheduler/outlook.hpp>

#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace tandem::detail {

/// Starts the devices that a list allows but does not name, on a thread of its own. That takes about a quarter of a
/// second, and a runtime that ends meanwhile must wait for it. So it begins only when somebody waits for the devices,
/// or the Lookout finds that the work calls for them. Any thread.
class GpuStarter {
public:
    struct Start {
        double begin_time;
        double end_time = 0;
        /// Nothing if somebody waited for the devices.
        std::optional<Prospect> ahead = {};
    };

    /// At most once, before any other call. `start` should give up if `is_wanted` says so. `has_portable`: one of the
    /// devices needs no GPU code.
    void prepare(std::function<void()> start, bool has_portable);

    bool is_prepared() const { return start_ != nullptr; }
    /// Whether it has neither begun nor been called off.
    bool is_undecided() const { return state_.load() == undecided; }
    bool is_starting() const { return state_.load() == starting; }
    /// As `cpu_share_during_start`, and 1 at any other time.
    double cpu_share() const { return is_starting() ? cpu_share_ : 1; }
    bool is_wanted() const { return is_wanted_.load(std::memory_order_relaxed); }  // It only spares time.
    /// Whether a device that is still to come might.
    bool could_run(const KernelCode& code) const {
        return state_.load() != over && (has_portable_ || code.call_gpu != nullptr || code.native != nullptr);
    }

    /// Throws what starting a thread does.
    void begin(std::optional<Prospect> ahead);
    /// Begins, and blocks until the start is over.
    void await();
    /// Calls the start off, or waits for it if it has begun.
    void stop();
    /// Only after that.
    const std::optional<Start>& record() const { return record_; }

private:
    enum : Signal::Value { over, undecided, starting };

    std::function<void()> start_;
    bool has_portable_ = false;
    Signal state_{over};
    std::atomic<bool> is_wanted_{true};
    /// Set before the state says `starting`.
    double cpu_share_ = 1;
    /// Guards leaving `undecided`, and the thread.
    std::mutex mutex_;
    std::optional<Start> record_;
    std::jthread thread_;
};

}  // namespace tandem::detail
