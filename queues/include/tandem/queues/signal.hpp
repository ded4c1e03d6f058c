#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace tandem {

class Signal;

namespace detail {

/// Refers to a signal that may be destroyed first.
class SignalLink {
public:
    explicit SignalLink(Signal& signal) : signal_(&signal) {}

    /// Does nothing if the signal is gone.
    void decrement();
    void cut();

private:
    std::mutex mutex_;
    Signal* signal_;
};

}  // namespace detail

/// How a signal's value is compared with the value waited for.
enum class Condition { equal, not_equal, less, greater_or_equal };

/// A 64-bit value that threads and barrier packets can wait on. Any thread may call any member.
///
/// A change is seen by everyone who is already waiting, however briefly it holds, and makes the writes before it
/// visible to them. A thread whose wait has returned may destroy the signal at once.
class Signal {
public:
    using Value = std::int64_t;

    /// Is told, once, how a wait ended. It is called under the signal's lock, so it must not call into the signal.
    class Watcher {
    public:
        virtual ~Watcher() = default;
        virtual void met(Value value) = 0;
        /// The signal was destroyed before the condition held.
        virtual void abandoned() = 0;
    };

    explicit Signal(Value initial = 1) : value_(initial) {}
    ~Signal();
    Signal(const Signal&) = delete;
    Signal& operator=(const Signal&) = delete;

    Value load() const { return value_.load(std::memory_order_acquire); }  // Pairs with the store in change().
    void store(Value value) { exchange(value); }

    /// Each of these returns the value from before. Arithmetic wraps around.
    Value exchange(Value value);
    Value compare_exchange(Value expected, Value value);
    Value add(Value amount);
    Value subtract(Value amount);

    /// Blocks until the condition holds, and returns the value that met it. Inside a task this occupies one of the
    /// runtime's threads; waiting for the event of a barrier on this signal does not.
    Value wait(Condition condition, Value compared) const;

    /// As `wait`, but gives nothing once `timeout` has passed.
    std::optional<Value> wait_for(Condition condition, Value compared, std::chrono::nanoseconds timeout) const;

    /// Tells `watcher` when the condition holds, which may be now. Letting the watcher die cancels the wait.
    void watch(Condition condition, Value compared, const std::shared_ptr<Watcher>& watcher) const;

    /// For Tandem's own classes.
    std::shared_ptr<detail::SignalLink> link();

private:
    struct Watch {
        Condition condition;
        Value compared;
        std::weak_ptr<Watcher> watcher;
    };

    template <class Function>
    Value change(Function new_value);

    std::atomic<Value> value_;
    mutable std::mutex mutex_;
    mutable std::vector<Watch> watches_;
    std::shared_ptr<detail::SignalLink> link_;
};

}  // namespace tandem
