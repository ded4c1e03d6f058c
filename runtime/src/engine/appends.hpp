#pragma once

// How chunks fill append lists. Each chunk fills a part of its own, which joins the list when the chunk has ended.
// All under the engine's lock.

#include "engine/run.hpp"

namespace tandem::detail {

/// Empties the lists that were cleared before `task`, which is about to start.
void clear_appended_lists(Task& task, Memory& memory);

/// Gives each append of a chunk on an accelerator an empty segment, ahead of the launch on `stream`. If one could
/// overflow, this also saves what the chunk updates, or restores it for another attempt.
void open_segments(Run& run, Stream& stream, Memory& memory);

/// Follows the launch: has the segments' counts copied to the host, and extends the run's fence over that. True if work
/// may be chained behind the fence, because each segment is sure to fit and already is its list.
bool close_segments(Run& run, Stream& stream, Memory& memory);

/// Whether a completed chunk ran out of room and must run again. The next `open_segments` makes enough.
bool has_overflowed(const Run& run);

/// Adds what a completed chunk appended to its lists. Throws Error if it broke its bound.
void join_lists(Run& run, Memory& memory);

/// Ends a round of a task that drains a list: what the round appended becomes the list.
void turn_work_list(Task& task, Memory& memory);

/// Lets go of the segments and backups of a chunk that has ended, well or not.
void drop_segments(Run& run, Memory& memory);

}  // namespace tandem::detail
