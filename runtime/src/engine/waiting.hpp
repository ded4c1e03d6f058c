#pragma once

#include <tandem/queues/error.hpp>

#include "engine/engine.hpp"

#include <chrono>
#include <functional>

namespace tandem::detail {

/// A wait was refused because it could never end.
class Deadlock : public Error {
public:
    using Error::Error;
};

/// Blocks until the progress of `task`, which has been submitted, has reached `level`. Meanwhile it takes the engine's
/// turns, and runs the CPU work that `task` depends on and nothing else: other work might wait for the very task that
/// this thread has put aside. Throws Deadlock.
void await(Task& task, Level level = Level::completed);

/// As `await`, for a task that comes through no ring and is admitted here. The engine takes a reference of its own.
void admit_and_await(Task& task, const Packet& packet, Level level);

/// As `await`, until the task has completed or is all in one stream.
void await_issue(Task& task);

/// Blocks until `task` has completed, running no work. False once `timeout` has passed.
bool await_for(Task& task, std::chrono::nanoseconds timeout);

/// No task is wanted by this wait, so a thread that uses it runs none.
inline constexpr WaitId no_help = CpuDevice::any_job - 1;

/// Says that the calling thread runs the user's code of a task that is no job of its own: an errand, or a destructor.
class Inside {
public:
    explicit Inside(Task& task) : task_(task), outer_(std::exchange(innermost, this)) {}
    ~Inside() { innermost = outer_; }
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;

private:
    friend void visit_running(const std::function<void(Task&)>& function);

    static inline thread_local const Inside* innermost = nullptr;

    Task& task_;
    const Inside* outer_;
};

/// Destroys the body of an unfinished task. That is the user's code, and may wait, as a captured queue does.
void destroy_body(Task& task);

/// Calls `function` for each task that the calling thread is running or whose body it is destroying.
void visit_running(const std::function<void(Task&)>& function);

/// Runs any of the engine's CPU work until `is_done`, which nothing announces, so it is asked now and then.
void help_until(Engine& engine, const std::function<bool()>& is_done);

}  // namespace tandem::detail
