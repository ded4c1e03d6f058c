#pragma once

// How many cores this process may use.

namespace tandem::detail {

/// The threads that oneTBB can have at work: one for each core, unless the application has set a limit.
int pool_threads();

/// The least of that, the affinity mask, the CPU quotas of the process's cgroups, and its share of the node.
int available_cores();

}  // namespace tandem::detail
