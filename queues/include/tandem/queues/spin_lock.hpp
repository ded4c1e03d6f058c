#pragma once

#include <tandem/queues/backoff.hpp>

#include <atomic>

namespace tandem::detail {

/// For sections of a few dozen instructions. Waiters only read it, and make no system call for the first 20 us.
class SpinLock {
public:
    void lock() {
        // Acquire pairs with the release in unlock().
        for (Backoff backoff; is_held_.exchange(true, std::memory_order_acquire);) {
            while (is_held_.load(std::memory_order_relaxed)) backoff.pause();
        }
    }

    void unlock() { is_held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> is_held_{false};
};

}  // namespace tandem::detail
