#pragma once

// How a thread waits. Meanwhile it polls for the runtime, and runs the CPU work that it is waiting for, and no other:
// so it never buries a task under one that waits for it.
//
// Inside a task, each of these throws Error if no thread can take the sleeper's place.

#include <tandem/queues/error.hpp>
#include <tandem/tasks/blockage.hpp>
#include <tandem/tasks/task_graph.hpp>

#include <chrono>
#include <functional>

namespace tandem::detail {

/// What a wait throws if it could never end.
class Deadlock : public Error {
public:
    using Error::Error;
};

/// Until the task has reached `state`. Throws Deadlock. `is_frugal`: it does not spin for an accelerator.
/// False once `timeout` has passed.
bool await(Task& task, State state, bool is_frugal, std::chrono::nanoseconds timeout = std::chrono::nanoseconds::max());

/// False once `timeout` has passed. It runs no work.
bool await_for(Task& task, std::chrono::nanoseconds timeout);

/// For all that is on the queue now. Throws Deadlock.
void await_queue(TaskGraph& graph, TaskQueue& queue);

/// Polls until `is_done`, which nothing announces, and which must not need a task to run.
void poll_until(TaskGraph& graph, const std::function<bool()>& is_done);

/// For the unfinished tasks that `counts`, unless they are blocked by `obstacles`. It runs any task.
void await_all(TaskGraph& graph, const std::function<bool(Task&)>& counts, const Obstacles& obstacles) noexcept;

/// Slows down a submitter that `TaskGraph::submit` has given a task to wait for. It goes on if the queue does not,
/// since the tasks may be waiting for it.
void slow_down(TaskGraph& graph, TaskQueue& queue, TaskRef overdue) noexcept;

/// While one of these lives, waits on its thread throw UsageError, since a device depends on that thread.
class NoWaiting {
public:
    NoWaiting();
    ~NoWaiting();
    NoWaiting(const NoWaiting&) = delete;
    NoWaiting& operator=(const NoWaiting&) = delete;
};

}  // namespace tandem::detail
