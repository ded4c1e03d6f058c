#pragma once

#include <memory>

namespace tandem::detail {

class Engine;

/// Shuts `engine` down. One of its own tasks cannot wait for that, so for such a caller a new thread does it. `exit`
/// waits for that thread, unless a task calls it.
void end_engine(const std::shared_ptr<Engine>& engine);

}  // namespace tandem::detail
