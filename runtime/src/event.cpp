#include <tandem/engine/engine.hpp>
#include <tandem/runtime/event.hpp>
#include <tandem/tasks/waiting.hpp>

#include <algorithm>
#include <utility>

namespace tandem {
namespace detail {

TaskHandle::TaskHandle(const TaskHandle& other) : engine_(other.engine_), task_(other.task_) {
    if (task_ != nullptr) task_->retain();
}

TaskHandle::TaskHandle(TaskHandle&& other) noexcept
    : engine_(std::move(other.engine_)), task_(std::exchange(other.task_, nullptr)) {}

TaskHandle& TaskHandle::operator=(TaskHandle other) noexcept {
    std::swap(engine_, other.engine_);
    std::swap(task_, other.task_);
    return *this;
}

TaskHandle::~TaskHandle() {
    if (task_ != nullptr && !engine_->is_inherited()) task_->release();
}

}  // namespace detail

namespace {

/// Throws Error in a child of fork.
detail::Task& task_of(const detail::TaskHandle& handle) {
    handle.engine().check_process();
    return handle.task();
}

}  // namespace

void Event::wait() const {
    if (!handle_) return;
    detail::await(task_of(handle_), detail::State::done, false);
    detail::throw_if_failed(handle_.task());
}

bool Event::wait_for(std::chrono::nanoseconds timeout) const {
    if (!handle_) return true;
    if (!detail::await_for(task_of(handle_), timeout)) return false;
    detail::throw_if_failed(handle_.task());
    return true;
}

bool Event::work_for(std::chrono::nanoseconds timeout) const {
    if (!handle_) return true;
    if (!detail::await(task_of(handle_), detail::State::done, false, timeout)) return false;
    detail::throw_if_failed(handle_.task());
    return true;
}

bool Event::ready() const {
    return !handle_ || detail::await_for(task_of(handle_), {});
}

bool Event::cancel() const {
    return handle_ && handle_.engine().graph.cancel(task_of(handle_));
}

void Event::hold_stream(void* stream) const {
    if (!handle_) return;
    detail::Task& task = task_of(handle_);
    detail::await(task, detail::State::issued, false);
    if (task.state() == detail::State::done || task.has_failed()) return wait();
    const detail::Stream& own = *detail::KernelSpec::of(task).issued.stream;
    if (own.native() == nullptr) return wait();
    {
        const std::lock_guard lock{own.device().lock()};
        own.device().flush();
    }
    own.device().mark(own.native())->hold(stream);
}

std::vector<ChunkRecord> Event::chunks() const {
    if (!handle_) return {};
    wait();
    if (!handle_.task().is<detail::Kernel>()) return {};
    const detail::KernelSpec& spec = detail::KernelSpec::of(handle_.task());
    std::vector<ChunkRecord> chunks;
    for (const auto& [device, slices] : std::span{spec.chunks, spec.chunk_count}) chunks.push_back({device, slices});
    std::ranges::sort(chunks, {}, [](const ChunkRecord& chunk) { return chunk.slices.first; });
    return chunks;
}

}  // namespace tandem
