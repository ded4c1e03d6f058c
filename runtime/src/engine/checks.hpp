#pragma once

// The footprint checks of one chunk. devices/launch_check.hpp says how they work, and CheckRecords when.

#include "engine/run.hpp"

#include <exception>

namespace tandem::detail {

/// Whether the chunks of a started task are checked on `device`, outside checked mode.
bool needs_check(const Task& task, DeviceId device);

/// Gives the launch of a bound run its check, or each step of a fused one. Throws Error.
void attach_checks(Run& run, bool is_complete);

/// For a run that has ended without a failure. Throws the Violation, or an Error, if its checks have found anything.
void verify_checks(const Run& run);

/// For when a task, or a round of one, has ended.
void record_checks(Task& task);

/// Turns a Violation into an Error that names the kernel, the buffer and the element. Any other cause stays.
std::exception_ptr explain(const Run& run, const std::exception_ptr& cause);

}  // namespace tandem::detail
