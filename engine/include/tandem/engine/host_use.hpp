#pragma once

// How a thread uses a buffer outside any task, and takes wrapped memory back.

#include <tandem/engine/engine.hpp>

namespace tandem::detail {

struct HostData {
    std::byte* address = nullptr;
    /// The buffer's, at that time.
    Shape shape;
};

/// Submits `task`, a new record, as the calling thread's use of some elements. Without any, of all. Waits for its turn,
/// and brings the values to the memory of `device`. If they have none, the task has failed.
///
/// Throws Error. Either way the caller must see to `TaskGraph::end_host_use`.
HostData begin_host_use(Engine& engine, Task& task, BufferState& buffer, AccessMode mode,
                        const std::optional<Region>& elements, DeviceId device);

/// Fails the tasks that have not started on a wrapped buffer, and waits for those that have, unless the caller
/// `has_all` of it in a use. Then it leaves in the caller's memory the values that no failure has spoiled, and lets go
/// of that.
void withdraw_wrapped(Engine& engine, BufferState& buffer, bool has_all) noexcept;

}  // namespace tandem::detail
