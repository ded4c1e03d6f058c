// How a task gets its edges, and goes into its ring.

#include <tandem/queues/backoff.hpp>
#include <tandem/queues/prefetch.hpp>
#include <tandem/tasks/history.hpp>
#include <tandem/tasks/task_graph.hpp>

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// A predecessor that is found again among the latest so many gets no second edge. A second does no harm.
constexpr std::size_t duplicate_reach = 16;

/// Holds the locks of all the buffers that a task accesses, so that two tasks are in the same order in all of them.
class HistoryLocks {
public:
    explicit HistoryLocks(const Task& task) {
        for (TaskAccess& access : task.accesses) accesses_.push_back(&access);
        if (accesses_.size() > 1) std::ranges::sort(accesses_, std::less{}, &TaskAccess::history);
        for (std::size_t index = 0; index < accesses_.size(); ++index) {
            if (is_twin(index)) {
                accesses_[index]->has_twin = accesses_[index - 1]->has_twin = true;
            } else {
                accesses_[index]->history->lock.lock();
            }
        }
    }

    ~HistoryLocks() {
        for (std::size_t index = 0; index < accesses_.size(); ++index) {
            if (!is_twin(index)) accesses_[index]->history->lock.unlock();
        }
    }

    HistoryLocks(const HistoryLocks&) = delete;
    HistoryLocks& operator=(const HistoryLocks&) = delete;

private:
    bool is_twin(std::size_t index) const {
        return index > 0 && accesses_[index]->history == accesses_[index - 1]->history;
    }

    boost::container::small_vector<TaskAccess*, 8> accesses_;
};

}  // namespace

/// Links one task. Until it is counted down, the task has one predecessor more than its edges and its gate.
class TaskGraph::Linker final : public Predecessors {
public:
    Linker(TaskGraph& graph, Task& task, const TaskQueue* queue = nullptr)
        : graph_(graph), task_(task), queue_(queue) {}

    void add(TaskRef earlier, Reason reason) override {
        if (earlier.task == nullptr) return;
        // All of them at once, where a look at each would wait for one after another.
        prefetch_for_writing(earlier.task);
        const auto recent = std::span{found_.data(), found_.size()}.last(std::min(found_.size(), duplicate_reach));
        const auto known = std::ranges::find(recent, earlier, &Predecessor::task);
        if (known == recent.end()) return found_.push_back({earlier, reason});
        known->reason = std::max(known->reason, reason);
    }

    TaskRef join(std::span<const TaskRef> tasks) override {
        const TaskPin marker{&graph_.create()};
        Linker linker{graph_, *marker};
        linker.try_to([&] {
            for (const TaskRef earlier : tasks) linker.add(earlier, Reason::order);
            linker.attach();
        });
        linker.count_down();
        return marker->ref();
    }

    /// After an exception the task does not run.
    template <class Function>
    void try_to(Function function) {
        try {
            function();
        } catch (...) {
            task_.state() == State::filling ? discard(task_) : withdraw();
            throw;
        }
    }

    void link(std::span<const Predecessor> given, bool has_barrier_bit) {
        for (const auto& [earlier, reason] : given) add(earlier, reason);
        if (task_.accesses.empty()) return attach(has_barrier_bit);
        const HistoryLocks locks{task_};
        for (TaskAccess& access : task_.accesses) access.history->find_predecessors(access, *this, task_.is<Kernel>());
        attach(has_barrier_bit);
        // A write comes last, so that it takes the place of the task's own reads.
        for (const bool reading : {true, false}) {
            for (const TaskAccess& access : task_.accesses) {
                if ((access.mode == AccessMode::read) == reading) access.history->add(access, task_.ref());
            }
        }
    }

    void attach(bool has_barrier_bit = false) {
        if (graph_.observer_ == nullptr) drop_needless();
        const std::size_t count = found_.size();
        task_.edges = {count > 0 ? task_.arena.allocate_array<Edge>(count) : nullptr, count};
        for (std::size_t index = 0; index < count; ++index)
            std::construct_at(&task_.edges[index], *found_[index].task.task, task_, found_[index].reason);
        const std::uint64_t holds = task_.counts.load(std::memory_order_relaxed);
        task_.counts.store(holds + (count + 1 + (gate() != nullptr ? 1 : 0)) * Task::one_predecessor,
                           std::memory_order_relaxed);
        if (task_.is<HostUse>()) all_host_uses.fetch_add(1, std::memory_order_relaxed);
        task_.begin_waiting();
        if (graph_.observer_ != nullptr) graph_.observer_->linked(task_, {found_.data(), count}, has_barrier_bit);

        std::uint64_t met = 0;
        for (std::size_t index = 0; index < count; ++index) {
            const auto& [earlier, reason] = found_[index];
            const State state = earlier.task->attach(task_.edges[index], earlier.serial);
            met += state == State::done ? Task::one_predecessor : state == State::issued ? Task::one_unissued : 0;
            if (state == State::done && reason > Reason::data && earlier.task->has_failed())
                task_.skip(earlier.task->failure);
        }
        if (met != 0) task_.counts.fetch_sub(met, std::memory_order_acq_rel);
        if (Gate* own = gate()) own->arm();
    }

    void count_down() {
        Workers::Batch batch{graph_.workers_};
        graph_.count_down(task_, Task::one_predecessor, batch);
    }

private:
    void drop_needless() {
        const bool has_barrier = queue_ != nullptr && queue_->last_barrier().task != nullptr;
        const bool follows_barrier = has_barrier && std::ranges::any_of(found_, [&](const Predecessor& one) {
                                         return queue_->is_behind_barrier(one.task);
                                     });
        const auto is_needless = [&](const Predecessor& one) {
            // A finished task that it names may have failed.
            return one.reason <= Reason::data &&
                   (one.task.is_finished() || (follows_barrier && one.task == queue_->last_barrier()));
        };
        found_.erase(std::ranges::remove_if(found_, is_needless).begin(), found_.end());
    }

    /// Later tasks may follow it in place of its predecessors, so it stays, as one that does nothing.
    void withdraw() {
        Task::Lock{task_}.abandon();
        if (task_.options != nullptr) task_.options->completion = nullptr;
        if (Gate* own = gate()) own->force_open();
        count_down();
    }

    Gate* gate() const {
        return task_.options != nullptr && task_.options->gate != nullptr ? task_.options->gate->get() : nullptr;
    }

    TaskGraph& graph_;
    Task& task_;
    const TaskQueue* queue_;
    boost::container::small_vector<Predecessor, duplicate_reach> found_;
};

void TaskGraph::discard(Task& task) noexcept {
    if (task.options != nullptr && task.options->gate != nullptr) (*task.options->gate)->close();
    task.arena.destroy_objects();
    task.release();
}

Gate& TaskGraph::gate_of(Task& task, Gate::Opens opens) {
    TaskOptions& options = task.open_options();
    if (options.gate == nullptr)
        options.gate = &task.arena.make<std::shared_ptr<Gate>>(std::make_shared<Gate>(opens, task, gates_));
    return **options.gate;
}

TaskRef TaskGraph::submit(Task& task, TaskQueue& queue, Packet& packet, std::span<const Predecessor> given) {
    const Intake::Kind kind = task.is<HostTask>() ? Intake::for_worker : Intake::for_anybody;
    TaskRef overdue;
    Linker linker{*this, task, &queue};
    linker.try_to([&] {
        std::unique_lock lock{queue.lock};
        for (Backoff backoff; !queue.ring->has_room(); lock.lock()) {
            lock.unlock();
            if (!intake_.take(queue, true)) backoff.pause();
        }
        queue.find_predecessors(packet.barrier, linker);
        linker.link(given, packet.barrier);
        queue.enter(task, packet.barrier);
        overdue = queue.overdue();
        packet.record = &task;
        packet.sequence = *queue.ring->try_reserve();
        queue.ring->fill(packet.sequence, packet);
    });
    if (intake_.announce(queue, kind)) kind == Intake::for_worker ? workers_.call_for_packet() : doorbell().ring();
    return overdue;
}

TaskRef TaskGraph::submit(Task& task, TaskQueue* queue, std::span<const Predecessor> given) {
    TaskRef overdue;
    Linker linker{*this, task, queue};
    linker.try_to([&] {
        if (queue == nullptr) return linker.link(given, false);
        const std::lock_guard lock{queue->lock};
        queue->find_predecessors(false, linker);
        linker.link(given, false);
        queue->enter(task, false);
        if (queue == &continuations_) overdue = queue->overdue();
    });
    linker.count_down();
    return overdue;
}

void TaskGraph::submit_after_users(Task& marker, History& history) {
    Linker linker{*this, marker};
    linker.try_to([&] {
        const std::lock_guard lock{history.lock};
        history.find_users(linker);
        linker.attach();
    });
    linker.count_down();
}

}  // namespace tandem::detail
