#pragma once

// What the executor asks and notes about a task's data when it starts and ends. All under the engine's lock.

#include "engine/task.hpp"

#include <optional>

namespace tandem::detail {

/// Notes the shapes that the task finds. A list whose length only a device knows counts as full.
void resolve_shapes(Task& task);

/// The failure that left some of the task's input without a value.
SharedFailure missing_input(const Task& task);

/// Why a footprint does not fit, or null. Submission has checked all that it could know.
const char* find_misfit(const Task& task);

/// Whether the task is right for any length of the lists that only a device has counted.
bool can_run_uncounted(const Task& task);

/// The one accelerator that has all the task's unfinished predecessors, if there is one.
std::optional<DeviceId> chain_device(const Task& task);

/// Stores the task's failure on all that it should have written.
void mark_outputs_unwritten(const Task& task);

}  // namespace tandem::detail
