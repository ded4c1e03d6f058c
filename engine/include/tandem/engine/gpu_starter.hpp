#pragma once

#include <tandem/queues/signal.hpp>

#include <chrono>
#include <functional>
#include <thread>

namespace tandem::detail {

/// Starts the GPUs that a device list allows but does not name, on a thread of its own.
///
/// A start takes about a quarter of a second and cannot be broken off, so a runtime that ends meanwhile must wait for
/// it. It therefore begins only when somebody waits for the GPUs, or the runtime has lived that long itself: a brief
/// program never pays for a GPU that it could not have used.
class GpuStarter {
public:
    /// At most once, before any other call.
    void schedule(std::function<void()> start) {
        state_.store(scheduled);
        thread_ = std::jthread{[this, start = std::move(start)] {
            static_cast<void>(state_.wait_for(Condition::not_equal, scheduled, delay));
            try {
                if (state_.compare_exchange(scheduled, starting) != over) start();
            } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): not even the reason could be noted.
            }
            state_.store(over);
        }};
    }

    /// Starts the GPUs now, and blocks until that is over. Any thread.
    void await() {
        if (state_.load() == over) return;
        state_.compare_exchange(scheduled, starting);
        state_.wait(Condition::equal, over);
    }

    /// Calls the start off, or waits for it if it has begun.
    void stop() {
        state_.compare_exchange(scheduled, over);
        if (thread_.joinable()) thread_.join();
    }

private:
    enum : Signal::Value { over, scheduled, starting };
    static constexpr std::chrono::milliseconds delay{250};

    Signal state_{over};
    std::jthread thread_;
};

}  // namespace tandem::detail
