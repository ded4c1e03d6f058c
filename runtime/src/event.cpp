#include <tandem/runtime/event.hpp>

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
    if (task_ != nullptr) engine_->tasks().release(*task_);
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

std::vector<ChunkRecord> Event::chunks() const {
    if (!handle_) return {};
    wait();
    std::vector<ChunkRecord> chunks = handle_.task().chunks;
    std::ranges::sort(chunks, {}, [](const ChunkRecord& chunk) { return chunk.slices.first; });
    return chunks;
}

}  // namespace tandem
