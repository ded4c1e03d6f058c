#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/queues/range.hpp>

#include <chrono>
#include <memory>
#include <vector>

namespace tandem {
namespace detail {

class Engine;
struct Task;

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

private:
    std::shared_ptr<Engine> engine_;
    Task* task_ = nullptr;
};

}  // namespace detail

/// The part of a dispatch that one device ran in one go.
struct ChunkRecord {
    DeviceId device = cpu_device;
    /// Along the grid's last dimension.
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

    /// Whether the task has completed, well or not. Never blocks.
    [[nodiscard]] bool ready() const;

    /// Waits, and tells which device ran which part, in the order of the grid.
    std::vector<ChunkRecord> chunks() const;

    /// For Tandem's own classes.
    const detail::TaskHandle& handle() const { return handle_; }

private:
    detail::TaskHandle handle_;
};

}  // namespace tandem
