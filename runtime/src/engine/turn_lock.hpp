#pragma once

#include <tandem/queues/backoff.hpp>

#include <atomic>
#include <thread>

namespace tandem::detail {

/// The engine's lock. Most callers only try it, and leave a letter for the holder if they fail.
///
/// All operations are sequentially consistent: a letter is posted before `try_lock`, and the holder looks for letters
/// after `unlock`, so one of the two finds it.
class TurnLock {
public:
    /// Gives way to threads in `lock`, which polling threads could otherwise starve.
    bool try_lock() { return blocked_.load() == 0 && grab(); }

    void lock() {
        if (grab()) return;
        ++blocked_;
        for (Backoff backoff; !grab();) {
            // The holder is in a slow driver call, such as an allocation.
            if (backoff.pause() > long_wait) std::this_thread::sleep_for(long_wait / 10);
        }
        --blocked_;
    }

    void unlock() { held_.store(false); }

private:
    static constexpr std::chrono::microseconds long_wait{1000};

    bool grab() { return !held_.load() && !held_.exchange(true); }

    alignas(64) std::atomic<bool> held_{false};
    std::atomic<int> blocked_{0};
};

}  // namespace tandem::detail
