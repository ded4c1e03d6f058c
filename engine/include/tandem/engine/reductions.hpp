#pragma once

// How chunks fill the buffers that a task reduces into. A chunk that is a whole dispatch on an accelerator writes its
// totals there itself, so that work can be chained behind it. All other totals are combined on the host, and
// *delivered* after the last chunk.

#include <tandem/engine/run.hpp>

namespace tandem::detail {

/// Gives each reduction of a bound chunk on an accelerator a place on the host, unless the chunk fills the buffers
/// itself. False if it has none such.
bool open_totals(Run& run);

/// Adds the totals of a completed chunk to its task's. Throws what the operation throws.
void join_totals(Run& run);

/// Stores the task's totals. False if that must wait for a device to make progress. Throws Error.
bool deliver_totals(const Work& work, TrafficAccount& account);

}  // namespace tandem::detail
