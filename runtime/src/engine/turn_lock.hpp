#pragma once

#include <tandem/queues/backoff.hpp>
#include <tandem/queues/error.hpp>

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

    /// Throws UsageError if the caller holds it, which would wait for ever.
    void lock() {
        if (grab()) return;
        if (is_held_by_caller())
            throw UsageError("a native body, a policy, a footprint function or a handler cannot call into its runtime");
        ++blocked_;
        for (Backoff backoff; !grab();) {
            // The holder is in a slow driver call, such as an allocation.
            if (backoff.pause() > long_wait) std::this_thread::sleep_for(long_wait / 10);
        }
        --blocked_;
    }

    void unlock() { holder_.store({}); }

    bool is_held_by_caller() const { return holder_.load() == std::this_thread::get_id(); }

private:
    static constexpr std::chrono::microseconds long_wait{1000};

    bool grab() {
        std::thread::id nobody;
        return holder_.load() == nobody && holder_.compare_exchange_strong(nobody, std::this_thread::get_id());
    }

    alignas(64) std::atomic<std::thread::id> holder_;
    std::atomic<int> blocked_{0};
};

}  // namespace tandem::detail
