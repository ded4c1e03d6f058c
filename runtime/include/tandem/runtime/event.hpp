#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/queues/range.hpp>

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace tandem {
namespace detail {

class Engine;
struct EventAwaiter;
class Task;

/// Shared ownership of a task's record, and of the engine whose pool it returns to.
class TaskHandle {
public:
    TaskHandle() = default;
    /// Takes over one reference to `task`.
    TaskHandle(std::shared_ptr<Engine> engine, Task* task) : engine_(std::move(engine)), task_(task) {}
    TaskHandle(const TaskHandle& other);
    TaskHandle(TaskHandle&& other) noexcept;
    TaskHandle& operator=(TaskHandle other) noexcept;
    ~TaskHandle();

    explicit operator bool() const { return task_ != nullptr; }
    Task& task() const { return *task_; }
    Engine& engine() const { return *engine_; }
    const std::shared_ptr<Engine>& shared_engine() const { return engine_; }

private:
    std::shared_ptr<Engine> engine_;
    Task* task_ = nullptr;
};

}  // namespace detail

/// The part of a dispatch that one device ran in one go.
struct ChunkRecord {
    DeviceId device = cpu_device;
    /// Their indices along the dimension that the grid is cut along.
    Range slices;
};

/// The completion of one task. It is cheap to copy, need not be kept, and may be used from any thread.
/// A default-constructed event has completed.
class Event {
public:
    Event() = default;
    explicit Event(detail::TaskHandle handle) : handle_(std::move(handle)) {}

    /// Blocks until the task has completed, running meanwhile only work that it depends on. Rethrows what the task
    /// threw, or throws an Error with the cause if it was skipped. Throws at once if the wait could never end: if the
    /// task depends on the calling task, or on a host access that the calling thread holds.
    void wait() const;

    /// Blocks until the task has completed, and then throws as `wait` does, or returns false once `timeout` has passed.
    /// It runs no work.
    [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const;

    /// As `wait_for`, but it runs work as `wait` does, so that no core is idle. It can be late by the host task, or the
    /// small part of a kernel, that it is running.
    [[nodiscard]] bool work_for(std::chrono::nanoseconds timeout) const;

    /// Whether the task has completed, well or not. Never blocks.
    [[nodiscard]] bool ready() const;

    /// Stops the work of the task that has not started, without waiting. If there was any, it returns true: the task
    /// then fails with Cancelled once its running parts and all that it follows have ended, and its dependants are
    /// skipped.
    bool cancel() const;

    /// Runs `continuation` as a host task once this task has succeeded. If it fails, so does the returned event.
    /// A default-constructed event calls it at once. Throws Error if the runtime has ended.
    Event then(std::function<void()> continuation) const;
    /// As `then`, however the task ends. The continuation is given this event, whose `wait` tells how.
    Event finally(std::function<void(const Event&)> continuation) const;

    /// Lets a coroutine write `co_await event`. It goes on as a host task once this task has ended, or at once if that
    /// is so already, and throws as `wait` does.
    detail::EventAwaiter operator co_await() const;

    /// Makes later work in one of the application's own GPU streams, such as a cudaStream_t, wait for the task. It
    /// blocks until all of the task is in a stream of one GPU, or has completed, and throws if it has failed by then.
    void hold_stream(void* stream) const;

    /// Waits, and tells which device ran which part, in the order of the grid.
    std::vector<ChunkRecord> chunks() const;

    /// For Tandem's own classes.
    const detail::TaskHandle& handle() const { return handle_; }

private:
    detail::TaskHandle handle_;
};

namespace detail {

struct EventAwaiter {
    bool await_ready() const { return event.ready(); }
    template <class Coroutine>
    void await_suspend(Coroutine coroutine) const {
        // The coroutine, and this with it, may be gone before the call returns.
        Event{event}.finally([coroutine](const Event& /*ended*/) { coroutine.resume(); });
    }
    void await_resume() const { event.wait(); }

    Event event;
};

}  // namespace detail

inline detail::EventAwaiter Event::operator co_await() const {
    return {*this};
}

}  // namespace tandem
