#pragma once

// An *errand* is a host task with no access, dependency or option. Programs make them by the million, so the engine
// does not look at each: a run of them in a ring becomes one task, a *bundle*, whose threads claim and complete them
// without the engine's lock. If the engine must know one after all, because it is waited for, depended on or cancelled,
// or has failed, it *adopts* it as a task of its own, on which the bundle then depends.

#include "engine/task.hpp"

namespace tandem::detail {

/// With fewer errands than this, a bundle saves nothing if one of them is adopted.
inline constexpr std::size_t least_bundle_size = 8;
inline constexpr std::size_t most_bundle_size = 512;

inline constexpr Packet host_packet{.grid = {1, 1, 1}};

/// Makes a blank record the bundle of its `errands`, or their train if it `fits_train`.
void make_bundle(Task& bundle, QueueState& queue);

}  // namespace tandem::detail
