#pragma once

// How the grid of a kernel task can be cut up.

#include "engine/task.hpp"

namespace tandem::detail {

/// Fills in the workgroup, unless the grid has named one.
void choose_workgroup(Geometry& geometry, Body body);

/// The slices at whose multiples devices may share the task.
Index granule_of(const Task& task);

/// Whether separate chunks may run on separate devices.
bool is_divisible(const Task& task);

/// The task's parallelism over the parallelism that fills `device`.
double occupancy(const Task& task, const DeviceInfo& device);

}  // namespace tandem::detail
