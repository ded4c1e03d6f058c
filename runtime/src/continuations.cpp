// The members of Event that submit a task.

#include <tandem/devices/kernel_code.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/submission.hpp>

#include <utility>

namespace tandem {

Event Event::then(std::function<void()> continuation) const {
    if (!continuation) throw UsageError("a continuation cannot be empty");
    if (!handle_) {
        continuation();
        return {};
    }
    detail::Submission submission{handle_.shared_engine(), nullptr, PacketType::host_task};
    submission.set_body(detail::host_task_code<std::function<void()>>(), std::move(continuation));
    submission.add_dependency(*this);
    return submission.commit();
}

Event Event::finally(std::function<void(const Event&)> continuation) const {
    if (!continuation) throw UsageError("a continuation cannot be empty");
    auto call = [event = *this, continuation = std::move(continuation)] { continuation(event); };
    if (!handle_) return then(std::move(call));
    detail::Submission submission{handle_.shared_engine(), nullptr, PacketType::host_task};
    submission.set_body(detail::host_task_code<decltype(call)>(), std::move(call));
    submission.follow(*this);
    return submission.commit();
}

}  // namespace tandem
