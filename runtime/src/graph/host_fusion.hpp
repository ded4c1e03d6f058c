#pragma once

#include "engine/fusion.hpp"

namespace tandem::detail {

/// Adds what threads need to run the host tasks of `fusion` in their order without the engine. Replays of the result
/// must not overlap.
std::shared_ptr<Fusion> make_host_fusion(Fusion fusion);

/// The code of a task whose body is the FusedBodies of such a fusion. A step that throws fails the task and skips the
/// steps that follow it, while the others go on.
extern const KernelCode fused_host_tasks;

}  // namespace tandem::detail
