#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tandem {

/// Is told of a failure that nobody waited for. It may be called on any thread, and must not call into Tandem or throw.
using FailureHandler = std::function<void(const std::string& message)>;

namespace detail {

/// Why some work failed. One object is shared by the task that failed, the tasks skipped for it and the data that they
/// left unwritten. If it dies without having been thrown to anyone, it reports itself.
class Failure {
public:
    /// `origin` names what failed, as in "kernel Saxpy".
    Failure(std::string_view origin, std::exception_ptr cause, FailureHandler unobserved);
    /// For a task that was cancelled. It counts as observed.
    explicit Failure(std::string_view origin);
    ~Failure();
    Failure(const Failure&) = delete;
    Failure& operator=(const Failure&) = delete;

    /// Throws the very exception that was the cause.
    [[noreturn]] void rethrow();

    /// Throws an Error that reads "<consequence>: <origin> failed: <cause>", or a Cancelled.
    [[noreturn]] void throw_as(const std::string& consequence);

    /// Reads "<origin> failed: <cause>". It does not count as having been observed.
    const std::string& message() const { return message_; }
    /// For an object that stands for one failure after another.
    void set_observed(bool is_observed) { observed_.store(is_observed, std::memory_order_relaxed); }
    bool observed() const { return observed_.load(std::memory_order_relaxed); }

private:
    std::exception_ptr cause_;
    std::string message_;
    FailureHandler unobserved_;
    bool is_cancellation_ = false;
    /// Relaxed: the reference count orders it before the destructor, and it guards no data.
    std::atomic<bool> observed_{false};
};

using SharedFailure = std::shared_ptr<Failure>;

}  // namespace detail
}  // namespace tandem
