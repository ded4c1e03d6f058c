#pragma once

#include <tandem/runtime/runtime.hpp>

#include "engine/check_records.hpp"
#include "engine/chunk_runner.hpp"
#include "engine/intake.hpp"

#include <span>
#include <vector>

namespace tandem::detail {

/// Carries each task from admission to completion. Whatever may let a task move on schedules it, and `run_scheduled`
/// then takes it as far as it can go. Under the engine's lock.
///
/// A task starts once its predecessors have finished. A kernel may start sooner, *chained*, if they are all in the
/// streams of one accelerator and its own plan is for that device alone.
class Executor final : private ChunkRunner::Client {
public:
    /// Tasks that need something done outside the lock, each a list through `next_free`.
    struct Leftovers {
        /// To have their body destroyed, and then be reported with `body_destroyed`.
        Task* to_destroy = nullptr;
        /// Finished: to have their inputs dropped and the engine's reference released.
        Task* to_release = nullptr;
    };

    /// `options` has no empty policy or handler.
    Executor(DeviceTable& devices, Memory& memory, Intake& intake, PowerMonitor& monitor,
             const RuntimeOptions& options);

    /// Takes over one reference to `task`.
    void admit(Task& task, const Packet& packet);

    /// The same for an errand, which then waits for `before` alone. If it is running, `errand_ended` must follow.
    void adopt(Task& errand, std::span<const TaskRef> before, bool is_running);
    /// `cause` is null if it succeeded.
    void errand_ended(Task& errand, const std::exception_ptr& cause);
    /// A trace or a record shows each task.
    bool allows_bundles() { return !refusing_ && ledger_.trace() == nullptr && ledger_.recorder() == nullptr; }
    /// Checked mode has loops of its own.
    bool allows_trains() { return allows_bundles() && !checked_; }

    /// As `Event::cancel`.
    bool cancel(Task& task);

    /// Only a hint: the gate may have opened before its task was admitted, and the record be in other use by now.
    void gate_opened(Task& task);
    void body_destroyed(Task& task) { schedule(task); }
    void end_host_turn(Task& task);

    /// A kernel is scheduled whose plan depends on the work behind it, so the waiting packets should be admitted first.
    bool wants_foresight() const { return wants_foresight_; }
    void run_scheduled();
    /// Lets the splits that are running move work between their devices.
    void review();
    bool needs_reviews() const { return !reviewed_.empty(); }

    ChunkRunner& chunks() { return chunks_; }
    Planner& planner() { return planner_; }
    Ledger& ledger() { return ledger_; }
    Leftovers take_leftovers() { return std::exchange(leftovers_, {}); }

    /// Whether all the tasks that are left are host turns, or are held back by one.
    bool is_idle() const { return active_ == 0; }
    /// Counts the kernels that are unfinished now. The second is true while some of them are, and any task is running.
    void count_down_kernels();
    bool awaits_counted_kernels() const { return counted_kernels_ > 0 && (active_ > gated_ || !scheduled_.empty()); }
    /// From now on only host turns start. Other tasks fail.
    void refuse_work() { refusing_ = true; }

private:
    void issued(Task& task, Fence fence) override;
    void chunk_ended(Task& task) override { schedule(task); }
    SharedFailure make_failure(const std::string& origin, std::exception_ptr cause) override;

    void enter(Task& task, const Packet& packet);
    void schedule(Task& task);
    void step(Task& task);
    void pass_gate(Task& task);
    void leave_gate(Task& task);
    void prefetch(Task& task);
    bool try_chain(Task& task);
    void start(Task& task);
    void count_running(const Task& task, int change);
    void note_start(Task& task);
    void try_plan(Task& task);
    void follow_plan(Task& task);
    void hand_out_chunks(Task& task);
    bool start_next_round(Task& task);
    void pass_on_failure(Task& train);
    void end_plan(Task& task);
    void finish(Task& task);

    Memory& memory_;
    Intake& intake_;
    FailureHandler unobserved_;
    bool prefetches_;
    bool checked_;
    Ledger ledger_;
    Planner planner_;
    ChunkRunner chunks_;
    CheckRecords check_records_;
    std::vector<Task*> scheduled_;
    std::vector<Task*> stepping_;
    std::vector<Task*> awaiting_plans_;
    std::vector<Task*> reviewed_;
    double next_review_time_ = 0;
    Leftovers leftovers_;
    std::uint64_t last_serial_ = 0;
    /// The tasks that wait at a gate or have started, host turns apart.
    Index active_ = 0;
    Index gated_ = 0;
    Index unfinished_kernels_ = 0;
    /// Those of them that were admitted up to that serial number.
    Index counted_kernels_ = 0;
    std::uint64_t last_counted_serial_ = 0;
    bool wants_foresight_ = false;
    bool refusing_ = false;
};

}  // namespace tandem::detail
