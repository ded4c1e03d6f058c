// The way of a task from its ring to its end. linking.cpp has how it gets into the ring.

#include <tandem/queues/error.hpp>
#include <tandem/queues/prefetch.hpp>
#include <tandem/tasks/task_graph.hpp>

#include <algorithm>
#include <unordered_set>
#include <vector>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// A thread that is at work leaves fresh packets to those that are not.
constexpr Intake::Grace busy_grace{.for_worker = 20us, .for_anybody = 20us, .shares = true};

bool has_unissued(std::uint64_t counts) {
    return counts % Task::one_unfinished != 0;
}

/// Successors are listed newest first, and are released oldest first.
Edge* reversed(Edge* edges) {
    Edge* turned = nullptr;
    while (edges != nullptr) {
        prefetch_for_writing(&edges->successor());
        turned = std::exchange(edges, std::exchange(edges->next, turned));
    }
    return turned;
}

SharedFailure make_spare_failure(const FailureHandler& unobserved) {
    auto failure = std::make_shared<Failure>("a task", std::make_exception_ptr(std::bad_alloc{}), unobserved);
    failure->set_observed(true);
    return failure;
}

}  // namespace

TaskGraph::TaskGraph(const Recruiter::Settings& threads, Executor& executor, TaskObserver* observer,
                     FailureHandler unobserved)
    : executor_(executor),
      observer_(observer),
      unobserved_(std::move(unobserved)),
      out_of_memory_(make_spare_failure(unobserved_)),
      workers_(threads, intake_, *this) {}

TaskGraph::~TaskGraph() = default;

SharedFailure TaskGraph::make_failure(std::string_view origin, std::exception_ptr cause) noexcept try {
    return std::make_shared<Failure>(origin, std::move(cause), unobserved_);
} catch (const std::bad_alloc&) {
    out_of_memory_->set_observed(false);
    return out_of_memory_;
}

SharedFailure TaskGraph::make_failure(const Task& task, const std::exception_ptr& cause) noexcept try {
    return make_failure(task.description(), cause);
} catch (const std::bad_alloc&) {
    return make_failure("a task", cause);
}

void TaskGraph::admit(std::span<Task* const> tasks) noexcept {
    Workers::Batch batch{workers_, true};
    for (Task* task : tasks) {
        if (task->is<Kernel>() && task->counts.load(std::memory_order_relaxed) != Task::one_predecessor)
            executor_.anticipate(*task);
        count_down(*task, Task::one_predecessor, batch);
    }
}

void TaskGraph::count_down(Task& task, std::uint64_t amount, Workers::Batch& batch) {
    if (task.is<Kernel>()) {
        std::uint64_t before = task.counts.load(std::memory_order_relaxed);
        std::uint64_t after = 0;
        bool may_chain = false;
        do {
            after = before - amount;
            may_chain = after != 0 && has_unissued(before) && !has_unissued(after);
            // The offer holds it back, so that it does not start on another thread meanwhile.
        } while (!task.counts.compare_exchange_weak(before, after + (may_chain ? Task::one_unfinished : 0),
                                                    std::memory_order_acq_rel));
        if (after == 0 || may_chain) Agenda::add(task);
    } else if (task.counts.fetch_sub(amount, std::memory_order_acq_rel) == amount) {
        if (!task.is<HostTask>() || task.has_failed() || task.is_abandoned() || is_refusing()) return Agenda::add(task);
        advance_to(task, State::ready);
        batch.add(task);
    }
}

void TaskGraph::let_start(Task& task) {
    Workers::Batch batch{workers_};
    count_down(task, Task::one_unfinished, batch);
}

void TaskGraph::advance(Task& task) noexcept {
    if (task.is<Kernel>() && task.counts.load(std::memory_order_relaxed) != 0) {
        if (!task.is_abandoned()) executor_.offer_for_chaining(task);
        let_start(task);
    } else if ((task.is<Kernel>() || task.is<HostTask>()) && !task.is_abandoned()) {
        executor_.start(task);
    } else if (task.is<HostUse>()) {
        // Its caller may end it as soon as it is ready.
        const TaskPin pin = task.pin_any();
        bool is_abandoned = false;
        bool is_watched = false;
        {
            Task::Lock lock{task};
            is_abandoned = lock.is_abandoned();
            is_watched = lock.advance_to(State::ready);
        }
        if (is_watched) watchers_.notify(task);
        if (is_abandoned) finish(task);
    } else {
        finish(task);
    }
}

void TaskGraph::note_issued(Task& task) {
    Edge* edges = nullptr;
    bool is_watched = false;
    {
        Task::Lock lock{task};
        is_watched = lock.advance_to(State::issued);
        edges = task.successors;
    }
    if (is_watched) watchers_.notify(task);
    Workers::Batch batch{workers_};
    for (Edge* edge = edges; edge != nullptr; edge = edge->next) {
        edge->set_issued();
        count_down(edge->successor(), Task::one_unissued, batch);
    }
}

void TaskGraph::finish(Task& task) noexcept {
    if (observer_ != nullptr) observer_->finishing(task);
    std::shared_ptr<SignalLink> completion;
    if (TaskOptions* options = task.options) {
        if (options->completion != nullptr) completion = std::move(*options->completion);
    }
    // From here on it can no longer be cancelled, and nobody looks at its gate.
    if (task.state() < State::running) note_running(task);
    if (task.options != nullptr && task.options->gate != nullptr) (*task.options->gate)->close();
    if (task.arena.has_objects()) {
        const Frame frame{task};
        task.arena.destroy_objects();
    }
    if (TaskQueue* queue = task.queue.load(std::memory_order_relaxed); queue != nullptr && task.has_failed())
        queue->keep_failure(task.failure);
    if (task.is<HostUse>()) all_host_uses.fetch_sub(1, std::memory_order_relaxed);
    // The user's signal comes first, so that whoever sees the event complete finds it changed.
    if (completion) completion->decrement();
    advance_to(task, State::done);

    // A host access that fails has changed nothing, and its caller is there to hear of it.
    const bool spreads_failure = task.has_failed() && !task.is<HostUse>() && !task.is_abandoned();
    Workers::Batch batch{workers_};
    for (Edge* next = reversed(task.successors); next != nullptr;) {
        Edge& edge = *std::exchange(next, next->next);
        Task& successor = edge.successor();
        if (spreads_failure && edge.reason() != Reason::order) successor.skip(task.failure);
        edge.cut();
        count_down(successor, edge.is_issued() ? Task::one_unfinished : Task::one_predecessor, batch);
    }
    task.release();
    if (gates_->has_any()) pass_gates();  // It may have opened one, and the poller would be slow to notice.
}

void TaskGraph::end_host_use(Task& task) noexcept {
    bool is_callers = false;
    {
        Task::Lock lock{task};
        is_callers = lock.state() >= State::ready && !lock.is_abandoned();
        if (!is_callers) lock.abandon();
    }
    if (is_callers) finish(task);
}

void TaskGraph::pass_gate(Gate& gate) {
    Task& task = gate.task();
    if (const SharedFailure failure = gate.take_failure()) task.skip(failure);
    if (gate.has_lost_signal() && !task.has_failed()) {
        try {
            throw Error("a signal was destroyed while a barrier waited for it");
        } catch (...) {
            task.fail(make_failure(task, std::current_exception()));
        }
    }
    Workers::Batch batch{workers_};
    count_down(task, Task::one_predecessor, batch);
}

void TaskGraph::pass_gates() {
    while (const std::shared_ptr<Gate> gate = gates_->take()) pass_gate(*gate);
}

void TaskGraph::poll(Intake::Grace grace) noexcept {
    intake_.take(grace);
    pass_gates();
    Agenda::run();
    if (!executor_.needs_polling()) return;
    executor_.poll();
    Agenda::run();
}

void TaskGraph::poll() noexcept {
    poll(busy_grace);
}

bool TaskGraph::cancel(Task& task) {
    if (!task.is<Marker>()) return cancel_one(task);
    // All of a replay is found before any of it can end.
    std::vector<TaskPin> parts;
    std::unordered_set<const Task*> seen;
    parts.push_back(task.pin_any());
    for (std::size_t next = 0; next < parts.size(); ++next) {
        parts[next]->visit_predecessors([&](TaskPin earlier, const Edge& edge) {
            if (edge.reason() == Reason::replay && seen.insert(&*earlier).second) parts.push_back(std::move(earlier));
        });
    }
    return std::ranges::count_if(parts, [&](const TaskPin& part) { return !part->is<Marker>() && cancel_one(*part); }) >
           0;
}

bool TaskGraph::cancel_one(Task& task) {
    if (task.is<HostUse>() || task.has_failed() || task.state() == State::done) return false;
    const auto failure = std::make_shared<Failure>(task.description());
    {
        Task::Lock lock{task};
        const bool has_begun = lock.state() >= State::running;
        if (lock.has_failed() || lock.state() == State::done) return false;
        if (has_begun && !(task.is<Kernel>() && executor_.withdraw(task))) return false;
        lock.fail(failure);
    }
    force_gate(task);
    return true;
}

void TaskGraph::force_gate(Task& task) {
    std::shared_ptr<Gate> gate;
    if (const Task::Lock lock{task};
        lock.state() < State::running && task.options != nullptr && task.options->gate != nullptr)
        gate = *task.options->gate;
    if (gate) gate->force_open();
}

}  // namespace tandem::detail
