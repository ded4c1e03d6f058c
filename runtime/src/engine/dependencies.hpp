#pragma once

// The edges between tasks. All under the engine's lock.

#include "engine/task.hpp"
#include "engine/trace.hpp"

#include <vector>

namespace tandem::detail {

/// Makes a task that was just admitted a successor of the unfinished tasks that must come before it: those that it
/// names, those whose accesses conflict with its own, and those that the barriers of its queue put first.
/// `trace`, which may be null, also hears of the finished ones.
void link_to_predecessors(Task& task, Trace* trace);

/// Makes `task` wait for `earlier` too, whether that fails or not.
void order_after(TaskRef earlier, Task& task);

/// The elements by which an access of the task is ordered: its footprint, or all of them if that is not known yet.
Range ordered_elements(const Task& task, const TaskAccess& access);

/// Fills `found` with `task` and all the unfinished tasks that it depends on, and sets their `visited_by` to `wait`.
void find_needed_tasks(Task& task, WaitId wait, std::vector<Task*>& found);

/// The unfinished tasks of a queue, all of whose packets have been admitted.
std::vector<Task*> find_tasks_of(const QueueState& queue, WaitId search);

/// Marks `task` as skipped for `failure`, unless it has failed already.
void skip(Task& task, const SharedFailure& failure);

}  // namespace tandem::detail
