#pragma once

#include <tandem/tasks/gate.hpp>
#include <tandem/tasks/task_pool.hpp>
#include <tandem/tasks/workers.hpp>

#include <exception>
#include <span>

namespace tandem::detail {

/// A task that another must follow.
struct Predecessor {
    TaskRef task;
    Reason reason;
};

/// Carries out kernels and host tasks, and calls `TaskGraph::finish` for each. All calls come under no lock, unless
/// they say otherwise.
class Executor {
public:
    /// On a thread that has a place: a host task, or whatever was handed to the workers for a kernel.
    virtual void run(Task& task) noexcept = 0;
    /// A kernel whose predecessors have finished, even if it has been chained; or a host task that is not to run.
    virtual void start(Task& task) noexcept = 0;
    /// A kernel whose unfinished predecessors are all issued. `start` comes after this has returned.
    virtual void offer_for_chaining(Task& task) noexcept = 0;
    /// A kernel that has left its ring, and has to wait. It must not block.
    virtual void anticipate(Task& task) noexcept = 0;
    /// Under the lock of a kernel that is running: stops what has not begun. False if there was no such work.
    virtual bool withdraw(Task& task) noexcept = 0;

    /// Looks after the work on other devices, which cannot announce its end.
    virtual void poll() noexcept = 0;
    virtual bool needs_polling() const = 0;
    /// When some of that should be done, by `now_seconds`, or 0.
    virtual double due_time() const = 0;
    /// Grows as it is done.
    virtual std::uint64_t completions() const = 0;

protected:
    ~Executor() = default;
};

/// Is told of all tasks, for a trace or a record. Any thread.
class TaskObserver {
public:
    /// Finished predecessors may be among them. It is called under locks, and must not call into Tandem.
    virtual void linked(Task& task, std::span<const Predecessor> predecessors, bool has_barrier_bit) noexcept = 0;
    virtual void finishing(Task& task) noexcept = 0;
    /// The calling thread starts to wait for a task, or else for a queue, and goes on.
    virtual void waiting(Task* task) noexcept = 0;
    virtual void resuming() noexcept = 0;

protected:
    ~TaskObserver() = default;
};

/// The tasks of one runtime, from their submission to their end. Any thread may call any member.
///
/// The submitter links a task to its predecessors, and puts its packet in a ring. The task counts those, and its being
/// in the ring as one more; whoever counts it down to 0 moves it on. No lock covers more than a queue, a buffer or a
/// task.
///
/// Members that release tasks leave work on the caller's Agenda.
class TaskGraph final : private TaskOwner, private Intake::Client, private Workers::Client {
public:
    /// `observer` may be null.
    TaskGraph(const Recruiter::Settings& threads, Executor& executor, TaskObserver* observer,
              FailureHandler unobserved);
    ~TaskGraph();

    static TaskGraph& of(const Task& task) { return static_cast<TaskGraph&>(*task.owner); }

    /// A record to fill. The caller has one reference, and must submit or discard it.
    Task& create() { return pool_.take(); }
    static void discard(Task& task) noexcept;
    /// The task's gate, made at the first call. For its submitter.
    Gate& gate_of(Task& task, Gate::Opens opens);

    /// Puts a task on a queue, behind `given` and all that its accesses and the queue's barriers call for. The caller
    /// keeps the records of those of `given` whose failure counts. Returns a task that the caller should wait for in
    /// order not to run too far ahead, or none. If it throws, the task counts as discarded.
    TaskRef submit(Task& task, TaskQueue& queue, Packet& packet, std::span<const Predecessor> given);
    /// The same for a task that has no packet of its own, and perhaps no queue.
    TaskRef submit(Task& task, TaskQueue* queue, std::span<const Predecessor> given);
    /// The same for a marker behind every task that uses a buffer, which no further one can.
    void submit_after_users(Task& marker, History& history);

    /// Keeps a task from starting, though not from being chained, until `let_start`. It must be unable to right now, or
    /// not have been submitted.
    static void hold(Task& task) { task.counts += Task::one_unfinished; }
    void let_start(Task& task);

    void note_running(Task& task) { advance_to(task, State::running); }
    /// Its successors may be chained.
    void note_issued(Task& task);
    /// Destroys what the task was given, which runs the user's code, and releases its successors.
    void finish(Task& task) noexcept;
    /// Finishes a host access, or sees to that if its predecessors have not.
    void end_host_use(Task& task) noexcept;
    /// Those that have not finished, in all runtimes.
    static int host_uses() { return all_host_uses.load(std::memory_order_relaxed); }

    /// As `Event::cancel`.
    bool cancel(Task& task);
    /// Has a task that is still waiting no longer wait for its gate, if it has one.
    static void force_gate(Task& task);

    /// Without memory for one, it gives a failure that says so.
    SharedFailure make_failure(const Task& task, const std::exception_ptr& cause) noexcept;
    SharedFailure make_failure(std::string_view origin, std::exception_ptr cause) noexcept;

    /// Takes the packets that have waited that long, passes the gates that have opened, polls the executor, and runs
    /// the agenda.
    void poll(Intake::Grace grace) noexcept;
    /// The same, but it leaves fresh packets to others.
    void poll() noexcept override;
    /// Whether something is waiting for that which no worker is called for.
    bool has_news() const { return intake_.has_packets(Intake::for_anybody) || gates_->has_any(); }

    /// From now on only host accesses start. The executor is to fail the other tasks.
    void refuse_work() { is_refusing_.store(true, std::memory_order_relaxed); }
    bool is_refusing() const { return is_refusing_.load(std::memory_order_relaxed); }  // It guards no data.

    /// A waiting thread says that it is polling, and the poller asks whether one has since it last asked.
    /// Relaxed: a wrong answer only delays the poller by one doze, or has it poll in vain.
    void note_waiter() {
        if (!has_waiter_.load(std::memory_order_relaxed)) has_waiter_.store(true, std::memory_order_relaxed);
    }
    bool had_waiter() {
        return has_waiter_.load(std::memory_order_relaxed) && has_waiter_.exchange(false, std::memory_order_relaxed);
    }

    /// The poller's.
    Doorbell& doorbell() { return gates_->doorbell; }
    Executor& executor() { return executor_; }
    TaskObserver* observer() { return observer_; }
    TaskPool& pool() { return pool_; }
    /// For the host tasks that have no queue, so that their submitters can be slowed too. It has no ring.
    TaskQueue& continuations() { return continuations_; }
    Intake& intake() { return intake_; }
    Watchers& watchers() { return watchers_; }
    Workers& workers() { return workers_; }

private:
    class Linker;

    /// Relaxed: a thread only needs to see its own.
    alignas(64) static inline std::atomic<int> all_host_uses{0};

    void advance(Task& task) noexcept override;
    void admit(std::span<Task* const> tasks) noexcept override;
    void call_for_packet() noexcept override { workers_.call_for_packet(); }
    void run(Task& task) noexcept override { executor_.run(task); }

    void advance_to(Task& task, State state) {
        if (task.advance_to(state)) watchers_.notify(task);
    }
    void count_down(Task& task, std::uint64_t amount, Workers::Batch& batch);
    void pass_gate(Gate& gate);
    void pass_gates();
    bool cancel_one(Task& task);

    Executor& executor_;
    TaskObserver* const observer_;
    const FailureHandler unobserved_;
    const SharedFailure out_of_memory_;
    const std::shared_ptr<GateInbox> gates_ = std::make_shared<GateInbox>();
    std::atomic<bool> is_refusing_{false};
    TaskPool pool_{*this, gates_->doorbell};
    Intake intake_{*this, gates_->doorbell};
    Watchers watchers_;
    Workers workers_;
    TaskQueue continuations_;
    alignas(64) std::atomic<bool> has_waiter_{false};
};

}  // namespace tandem::detail
