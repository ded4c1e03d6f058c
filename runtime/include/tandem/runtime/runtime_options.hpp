#pragma once

#include <tandem/devices/power.hpp>
#include <tandem/queues/failure.hpp>
#include <tandem/scheduler/objective.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace tandem {

class Policy;

/// It may be called on any thread, and must not call into Tandem or throw.
using WarningHandler = std::function<void(const std::string& message)>;

/// Refers to a `tbb::task_arena` of the application, without oneTBB's headers.
class Arena {
public:
    Arena() = default;
    template <class TaskArena>
    Arena(TaskArena& arena) requires requires {
        arena.max_concurrency();
    } : enqueue_([&arena](std::function<void()> task) { arena.enqueue(std::move(task)); }),
        threads_(arena.max_concurrency()) {
    }

private:
    friend class Runtime;

    std::function<void(std::function<void()>)> enqueue_;
    int threads_ = 0;
};

/// The settings of a runtime, which are fixed once it has started.
struct RuntimeOptions {
    /// `all`, or names with options, such as `cpu:threads=4,gpu0`. Empty: what TANDEM_DEVICES says, or else `all`.
    std::string devices = {};
    /// How dispatches are shared between devices. Null: `adaptive()`.
    std::shared_ptr<const Policy> policy = {};
    /// Empty: such failures are printed to standard error.
    FailureHandler on_unobserved_failure = {};
    /// Is told of trouble that stops nothing, such as a damaged cost model, under the same terms. Empty: standard
    /// error.
    WarningHandler on_warning = {};
    /// Written when the runtime ends, for Perfetto or chrome://tracing. Empty: what TANDEM_TRACE says, or no trace.
    std::filesystem::path trace_file = {};
    /// Read at the start, if it is there, and written at the end. Empty: what TANDEM_COST_MODEL says, or none.
    std::filesystem::path cost_model_file = {};
    /// Every index of every task is checked against its footprint, not only some of the first, and `overwrites` must
    /// set every element. It is slow, and runs the work of GPUs on the CPU. TANDEM_CHECKED=1 sets it too.
    bool checked = false;
    /// Whether the inputs of a dispatch that has to wait are copied ahead of it.
    bool prefetch = true;
    /// The CPU's workers are tasks of this arena, which must outlive the runtime, and `threads` defaults to its size.
    /// Empty: the runtime has an arena of its own.
    Arena arena = {};
    /// For the queues that name none. Any other than `least_time` takes the place of a policy that rebalances.
    Objective objective = {};
    PowerOptions power = {};
    /// Written when the runtime ends: a workload for the lab's simulator. Empty: what TANDEM_RECORD says, or none.
    std::filesystem::path record_file = {};
    /// It records even without a file, for `Runtime::take_workload`.
    bool records = false;
    /// When the runtime ends, it prints to standard error where each kernel ran and why, what moved, and what starting
    /// devices and trials cost. TANDEM_EXPLAIN=1 sets it too.
    bool explains = false;
};

}  // namespace tandem
