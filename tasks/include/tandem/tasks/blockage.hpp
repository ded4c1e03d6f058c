#pragma once

// Finds the waits that could never end.

#include <tandem/tasks/agenda.hpp>

#include <boost/intrusive/list_hook.hpp>

#include <functional>
#include <span>
#include <vector>

namespace tandem::detail {

/// Says that the tasks which the calling thread is inside, and the host accesses that it holds, cannot go on before
/// `awaited` has, in any runtime.
class Sleeper : public boost::intrusive::list_base_hook<> {
public:
    explicit Sleeper(Task& task);
    ~Sleeper();
    Sleeper(const Sleeper&) = delete;
    Sleeper& operator=(const Sleeper&) = delete;

    Task& awaited;
    const Frame* const frames;
    const std::thread::id thread = std::this_thread::get_id();
};

/// What is taken never to go on.
struct Obstacles {
    std::function<bool(const Task&)> is_one;
    /// So is every signal that is not 0.
    bool include_signals = false;
};

struct Blockage {
    bool is_blocked = false;
    /// One that it is blocked by, unless that is a signal.
    TaskPin obstacle = {};
};

/// For each of `tasks`, whether it can finish only after an obstacle has: through edges, gates and the waits of tasks
/// that sleep. It takes the time of a walk through all that they depend on.
std::vector<Blockage> find_blockages(std::span<const TaskPin> tasks, const Obstacles& obstacles);

}  // namespace tandem::detail
