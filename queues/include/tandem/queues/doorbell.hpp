#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace tandem {

/// Lets any number of producers wake one consumer, at the price of a single load while it is awake.
///
/// A producer announces its work with a sequentially consistent write and then calls `ring`; the consumer passes
/// `sleep` a test that reads the same variable. One of the two always sees the other, so no wake-up is lost.
class Doorbell {
public:
    using Duration = std::chrono::nanoseconds;
    static constexpr Duration forever = Duration::max();

    /// Wakes the consumer if it is in `sleep`. Any thread.
    void ring() {
        // Pairs with the store in sleep(). The exchange lets only one of many producers pay for the system call.
        if (armed_.load() && armed_.exchange(false)) wake();
    }

    /// Ends the consumer's `sleep` or `doze`, or else its next one. Any thread; takes a lock.
    void wake();

    /// Sleeps until the bell rings or `timeout` has passed, unless `has_work()` already holds. May return early.
    template <class Test>
    void sleep(Duration timeout, Test has_work) {
        armed_.store(true);  // Before the test: pairs with the load in ring().
        if (!has_work()) doze(timeout);
        armed_.store(false, std::memory_order_relaxed);  // Late at worst, which costs one needless wake().
    }

    /// Sleeps without listening to `ring`, so that a steady stream of producers makes no system calls.
    void doze(Duration timeout);

private:
    std::atomic<bool> armed_{false};
    std::mutex mutex_;
    std::condition_variable wakeup_;
    bool woken_ = false;
};

}  // namespace tandem
