#pragma once

// What the whereabouts of a task's data, and the habits of its buffers, mean for its plan. All under the engine's lock.

#include <tandem/memory/memory.hpp>
#include <tandem/scheduler/cost_model.hpp>

#include "engine/task.hpp"

namespace tandem::detail {

/// Decides which of the task's `automatic` buffers accelerators reach zero-copy. True if any access is served so.
bool choose_serving(Task& task);

/// Adds the transfers that the task would need to `candidate`. `link` is the accelerator that they would go through.
void add_transfer_costs(const Task& task, const Memory& memory, const DeviceCosts& link, bool divisible,
                        Candidate& candidate);

/// What devices would have to exchange if the task, and those like it, were split.
double exchange_seconds(const Task& task, const DeviceCosts& link);

/// Whether `device` would find all of the task's data in the host's memory.
bool works_in_host_memory(const Task& task, const Memory& memory, DeviceId device);

/// Teaches the buffers' habits a task that starts. This also sets which results are sent to the host unasked.
void note_uses(Task& task);

/// Notes in the buffers that the task writes which device has which share of them.
void note_layout(const Task& task, bool has_ended);

/// Tells the buffers of a task that starts how much it depends on its device.
void note_anchors(const Task& task);

/// The elements of `access` that the host is about to read, once the task has written them.
Range wanted_by_host(const Task& task, const TaskAccess& access);

}  // namespace tandem::detail
