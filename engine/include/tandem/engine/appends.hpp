#pragma once

// How chunks fill append lists. Each chunk fills a part of its own, which joins the list when the chunk has ended.

#include <tandem/engine/run.hpp>

namespace tandem::detail {

/// Empties the lists that were cleared before a task that is about to start.
void clear_appended_lists(const Task& task);

// These three are for the lane.

/// Gives each append of a chunk an empty segment, ahead of the launch on `stream`. If one could overflow, this also
/// saves what the chunk updates, or restores it for another attempt.
void open_segments(Run& run, Stream& stream);
/// Follows the launch: has the segments' counts copied to the host, and extends the run's fence over that. True if work
/// may be chained behind the fence, because each segment is sure to fit and already is its list.
bool close_segments(Run& run, Stream& stream);
/// Gives those lists their true length, once the chunk is over.
void count_adopted_segments(Run& run);

/// Whether a completed chunk ran out of room and must run again. The next `open_segments` makes enough.
bool has_overflowed(const Run& run);

/// Adds what a completed chunk appended to its lists. Throws Error if it broke its bound.
void join_lists(Run& run);

/// Ends a round of a task that drains a list: what the round appended becomes the list.
void turn_work_list(Work& work);

}  // namespace tandem::detail
