#pragma once

#include <tandem/queues/backoff.hpp>

#include <atomic>

namespace tandem::detail {

/// For sections of a few dozen instructions. Waiters only read it, and make no system call for the first 20 us.
class SpinLock {
public:
    void lock() {
        // Acquire pairs with the release in unlock().
        if (is_held_.exchange(true, std::memory_order_acquire)) wait_and_lock();
    }

    bool try_lock() {
        return !is_held_.load(std::memory_order_relaxed) && !is_held_.exchange(true, std::memory_order_acquire);
    }

    void unlock() { is_held_.store(false, std::memory_order_release); }

private:
    [[gnu::cold, gnu::noinline]] void wait_and_lock() {
        for (Backoff backoff; !try_lock();) backoff.pause();
    }

    std::atomic<bool> is_held_{false};
};

}  // namespace tandem::detail
