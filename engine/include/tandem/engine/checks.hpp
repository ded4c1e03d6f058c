#pragma once

// The footprint checks of one chunk. devices/launch_check.hpp says how they work, and CheckRecords when.

#include <tandem/engine/run.hpp>

#include <exception>

namespace tandem::detail {

/// Whether the chunks of a task are checked on `device`, outside checked mode.
bool needs_check(const Work& work, DeviceId device);

/// Gives the launch of an open run its check, or each step of a fused one. Throws Error.
void attach_checks(Run& run, bool is_complete);

/// For a run that has ended without a failure. Throws the Violation, or an Error, if its checks or its
/// reductions have found anything.
void verify_checks(const Run& run);

/// Fails the task for the exception that is being handled. A Violation becomes an Error that names the kernel, the
/// buffer and the element, and lost data has the task skipped.
void fail_for_exception(Task& task) noexcept;

}  // namespace tandem::detail
