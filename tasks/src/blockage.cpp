#include <tandem/tasks/blockage.hpp>
#include <tandem/tasks/gate.hpp>

#include <pthread.h>
#include <boost/intrusive/list.hpp>

#include <deque>
#include <mutex>
#include <unordered_map>

namespace tandem::detail {
namespace {

struct Sleepers {
    std::mutex mutex;
    boost::intrusive::list<Sleeper> all;
};

/// Never destroyed, since static objects wait until the very end. A child of `fork` has none of those threads.
Sleepers& sleepers() {
    alignas(Sleepers) static std::byte room[sizeof(Sleepers)];
    static auto* const only = new (room) Sleepers;
    [[maybe_unused]] static const int starts_anew = pthread_atfork(nullptr, nullptr, [] { new (room) Sleepers; });
    return *std::launder(only);
}

/// All that some tasks depend on. A node is a task, or a gate that opens on any of its events.
class Search {
public:
    /// Under the sleepers' lock, which keeps what they wait for.
    explicit Search(const Obstacles& obstacles) : obstacles_(obstacles) {
        for (const Sleeper& sleeper : sleepers().all) {
            awaited_by_thread_[sleeper.thread] = &sleeper.awaited;
            for (const Frame* frame = sleeper.frames; frame != nullptr; frame = frame->outer)
                awaited_by_.emplace(&frame->task, &sleeper.awaited);
        }
    }

    /// A runtime must outlive the pins of its tasks, also those that were found through another of them.
    ~Search() {
        for (Node& node : nodes_) node.task = {};
    }
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;

    std::size_t add(TaskPin task, std::shared_ptr<void> runtime = {}) {
        const auto [entry, is_new] = numbers_.try_emplace(&*task, nodes_.size());
        if (is_new) nodes_.push_back({std::move(runtime), std::move(task)});
        return entry->second;
    }

    void run() {
        for (std::size_t number = 0; number < nodes_.size(); ++number) {
            if (nodes_[number].task) expand(number);
        }
        while (!newly_blocked_.empty()) {
            const Node& node = nodes_[newly_blocked_.back()];
            newly_blocked_.pop_back();
            for (const std::size_t dependant : node.dependants) block(dependant, node.obstacle);
        }
    }

    Blockage result(std::size_t number) const {
        const Node& node = nodes_[number];
        return {node.needed <= 0, node.obstacle != nullptr ? node.obstacle->pin_any() : TaskPin{}};
    }

private:
    struct Node {
        std::shared_ptr<void> runtime = {};
        TaskPin task = {};
        /// How many more of its dependencies must be blocked for it to be.
        std::ptrdiff_t needed = 1;
        Task* obstacle = nullptr;
        std::vector<std::size_t> dependants = {};
    };

    void block(std::size_t number, Task* obstacle) {
        if (--nodes_[number].needed != 0) return;
        nodes_[number].obstacle = obstacle;
        newly_blocked_.push_back(number);
    }

    void expand(std::size_t number) {
        Task& task = *nodes_[number].task;
        if (task.state() == State::done) return;
        if (obstacles_.is_one(task)) return block(number, &task);
        const auto depend_on = [&](std::size_t dependant, TaskPin other, std::shared_ptr<void> runtime) {
            nodes_[add(std::move(other), std::move(runtime))].dependants.push_back(dependant);
        };
        task.visit_predecessors([&](TaskPin earlier, const Edge&) { depend_on(number, std::move(earlier), {}); });
        for (auto [awaited, end] = awaited_by_.equal_range(&task); awaited != end; ++awaited)
            depend_on(number, awaited->second->pin_any(), {});

        if (const auto* use = std::get_if<HostUse>(&task.payload); use != nullptr && !task.is_abandoned()) {
            const auto awaited = awaited_by_thread_.find(use->holder);
            if (awaited != awaited_by_thread_.end() && awaited->second != &task)
                depend_on(number, awaited->second->pin_any(), {});
        }
        std::shared_ptr<Gate> gate;
        if (const Task::Lock lock{task};
            lock.state() == State::waiting && task.options != nullptr && task.options->gate != nullptr)
            gate = *task.options->gate;
        if (!gate) return;
        Gate::Unmet unmet = gate->unmet();
        std::size_t gate_number = number;
        if (unmet.opens == Gate::Opens::on_any) {
            gate_number = nodes_.size();
            nodes_.push_back({.needed = std::ssize(unmet.tasks) + (unmet.has_signal ? 1 : 0), .dependants = {number}});
        }
        if (unmet.has_signal && obstacles_.include_signals) block(gate_number, nullptr);
        for (auto& [runtime, other] : unmet.tasks) depend_on(gate_number, std::move(other), std::move(runtime));
    }

    const Obstacles& obstacles_;
    std::unordered_multimap<const Task*, Task*> awaited_by_;
    std::unordered_map<std::thread::id, Task*> awaited_by_thread_;
    std::unordered_map<const Task*, std::size_t> numbers_;
    std::deque<Node> nodes_;
    std::vector<std::size_t> newly_blocked_;
};

}  // namespace

Sleeper::Sleeper(Task& task) : awaited(task), frames(Frame::innermost()) {
    const std::lock_guard lock{sleepers().mutex};
    sleepers().all.push_back(*this);
}

Sleeper::~Sleeper() {
    const std::lock_guard lock{sleepers().mutex};
    sleepers().all.erase(sleepers().all.iterator_to(*this));
}

std::vector<Blockage> find_blockages(std::span<const TaskPin> tasks, const Obstacles& obstacles) {
    const std::lock_guard lock{sleepers().mutex};
    Search search{obstacles};
    std::vector<std::size_t> numbers;
    numbers.reserve(tasks.size());
    for (const TaskPin& task : tasks) numbers.push_back(search.add(task->pin_any()));
    search.run();
    std::vector<Blockage> found;
    found.reserve(tasks.size());
    for (const std::size_t number : numbers) found.push_back(search.result(number));
    return found;
}

}  // namespace tandem::detail
