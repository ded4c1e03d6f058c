#pragma once

// How a runtime ends: by its destructor, by `close`, and when the process exits first.

#include <memory>

namespace tandem::detail {

class Engine;
class Instance;

/// Shuts `instance` down. One of its own tasks cannot wait for that, so for such a caller a new thread does it. `exit`
/// waits for that thread, unless a task calls it.
void end_instance(const std::shared_ptr<Instance>& instance) noexcept;

/// As `Runtime::close`.
void close_instance(Instance& instance);

// `exit` takes down the kernels' code and the GPU driver before the static objects that were made earlier, and a
// runtime or a buffer may be one of those. Each of the next two puts a step ahead of all that exists at its first call.

/// `exit` waits for the kernels that have been submitted, unless a signal or a host access holds them back.
void finish_kernels_at_exit();
/// Then it brings all data back from the GPUs, and leaves the remaining work to the other devices.
void leave_gpus_at_exit();
/// Those steps concern the engines that are given here, unless `owner` is on the stack that `exit` abandons.
void watch_for_exit(const std::shared_ptr<Engine>& engine, const void* owner);

}  // namespace tandem::detail
