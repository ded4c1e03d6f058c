#include <tandem/queues/error.hpp>
#include <tandem/queues/failure.hpp>

#include <utility>

namespace tandem::detail {
namespace {

std::string text_of(const std::exception_ptr& cause) {
    try {
        std::rethrow_exception(cause);
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "it threw something that is no std::exception";
    }
}

}  // namespace

Failure::Failure(std::string_view origin, std::exception_ptr cause, FailureHandler unobserved)
    : cause_(std::move(cause)),
      message_(std::string{origin} + " failed: " + text_of(cause_)),
      unobserved_(std::move(unobserved)) {}

Failure::Failure(std::string_view origin)
    : message_(std::string{origin} + " was cancelled"), is_cancellation_(true), observed_(true) {
    cause_ = std::make_exception_ptr(Cancelled{message_});
}

Failure::~Failure() {
    if (!observed() && unobserved_) unobserved_(message_);
}

void Failure::rethrow() {
    observed_.store(true, std::memory_order_relaxed);
    std::rethrow_exception(cause_);
}

void Failure::throw_as(const std::string& consequence) {
    observed_.store(true, std::memory_order_relaxed);
    if (is_cancellation_) throw Cancelled(consequence + ": " + message_);
    throw Error(consequence + ": " + message_);
}

}  // namespace tandem::detail
