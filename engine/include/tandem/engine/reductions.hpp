#pragma once

// How chunks fill the buffers that a task reduces into. If one device has all chunks, it fills them itself, so that
// work can be chained behind it. Otherwise the totals of the chunks are combined on the host, and *delivered* after the
// last.

#include <tandem/engine/run.hpp>

namespace tandem::detail {

/// Before a chunk's data is acquired: has it add to the totals that an earlier one has left in the buffers.
void continue_totals(Run& run);
/// Gives each reduction of a bound chunk its place, which the CPU clears. False if the host has nothing to combine.
bool open_totals(Run& run);
/// Follows the launch on an accelerator: has the totals copied to the host, and extends the run's fence over that.
void close_totals(Run& run, Stream& stream);
/// Adds the totals of a completed chunk to its task's. Throws what the operation throws.
void join_totals(Run& run);
/// Stores the task's totals. False if that must wait for a device to make progress. Throws Error.
bool deliver_totals(const Work& work, TrafficAccount& account);

}  // namespace tandem::detail
