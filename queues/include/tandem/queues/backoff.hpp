#pragma once

#include <chrono>
#include <thread>

namespace tandem::detail {

/// Paces a polling loop: it spins at first, and then lets other threads have the core between looks.
class Backoff {
public:
    using Clock = std::chrono::steady_clock;

    /// The time since the first call after construction or `reset`.
    Clock::duration waited() {
        const Clock::time_point now = Clock::now();
        if (start_ == Clock::time_point{}) start_ = now;
        return now - start_;
    }

    /// Pauses once, and returns `waited()`.
    Clock::duration pause() {
        const Clock::duration so_far = waited();
        if (so_far < spin_time) {
            relax();
        } else {
            std::this_thread::yield();
        }
        return so_far;
    }

    void reset() { start_ = {}; }

private:
    static constexpr std::chrono::microseconds spin_time{20};

    static void relax() {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
    }

    Clock::time_point start_;
};

}  // namespace tandem::detail
