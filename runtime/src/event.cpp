#include <tandem/devices/kernel_code.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/runtime/submission.hpp>

#include "engine/waiting.hpp"

#include <algorithm>
#include <utility>

namespace tandem {
namespace detail {

TaskHandle::TaskHandle(const TaskHandle& other) : engine_(other.engine_), task_(other.task_) {
    if (task_ != nullptr) TaskPool::retain(*task_);
}

TaskHandle::TaskHandle(TaskHandle&& other) noexcept
    : engine_(std::move(other.engine_)), task_(std::exchange(other.task_, nullptr)) {}

TaskHandle& TaskHandle::operator=(TaskHandle other) noexcept {
    std::swap(engine_, other.engine_);
    std::swap(task_, other.task_);
    return *this;
}

TaskHandle::~TaskHandle() {
    if (task_ != nullptr && !engine_->is_inherited()) engine_->tasks().release(*task_);
}

}  // namespace detail

void Event::wait() const {
    if (!handle_) return;
    detail::await(handle_.task());
    detail::throw_if_failed(handle_.task());
}

bool Event::wait_for(std::chrono::nanoseconds timeout) const {
    if (!handle_) return true;
    if (!detail::await_for(handle_.task(), timeout)) return false;
    detail::throw_if_failed(handle_.task());
    return true;
}

bool Event::ready() const {
    return !handle_ || detail::await_for(handle_.task(), {});
}

bool Event::cancel() const {
    if (!handle_) return false;
    const detail::Engine::Lock lock{handle_.engine()};
    lock.catch_up();
    lock.adopt(handle_.task());
    return lock.executor().cancel(handle_.task());
}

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
    submission.open_record().follows = handle_;
    return submission.commit();
}

void Event::hold_stream(void* stream) const {
    if (!handle_) return;
    detail::Task& task = handle_.task();
    detail::await_issue(task);
    std::unique_ptr<detail::StreamMark> mark;
    if (const detail::Engine::Lock lock{handle_.engine()}; task.serial != 0 && !task.failure) {
        const detail::Stream* own = task.issued.stream;
        if (own != nullptr && own->native() != nullptr) mark = own->device().mark(own->native());
    }
    mark ? mark->hold(stream) : wait();
}

std::vector<ChunkRecord> Event::chunks() const {
    if (!handle_) return {};
    wait();
    std::vector<ChunkRecord> chunks = handle_.task().chunks;
    std::ranges::sort(chunks, {}, [](const ChunkRecord& chunk) { return chunk.slices.first; });
    return chunks;
}

}  // namespace tandem
