#pragma once

// What a submission and a replay both do to make a task.

#include <tandem/engine/engine.hpp>
#include <tandem/runtime/event.hpp>

namespace tandem::detail {

/// As `TaskGraph::create`, for a packet of this type with about so many accesses. Throws Error if the runtime has
/// ended.
Task& create_task(Engine& engine, PacketType type, std::size_t accesses);

Gate& gate_of(Task& task, PacketType type);
/// Makes the task wait for an event of any runtime.
void await_in_gate(Task& task, PacketType type, const TaskHandle& event);

}  // namespace tandem::detail
