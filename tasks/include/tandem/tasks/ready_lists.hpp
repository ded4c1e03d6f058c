#pragma once

#include <tandem/queues/spin_lock.hpp>
#include <tandem/tasks/task_queue.hpp>

#include <chrono>
#include <vector>

namespace tandem::detail {

/// The tasks that a waiting thread may run: those that it needs.
struct Wanted {
    /// Those that have this mark, if it is not 0, and those at these positions of this queue.
    std::uint32_t mark = 0;
    const TaskQueue* queue = nullptr;
    Positions positions = {};
    /// It needs every task.
    bool is_all = false;

    bool includes(const Task& task) const {
        return is_all || (mark != 0 && task.wanted_by.load(std::memory_order_relaxed) == mark) ||
               (queue != nullptr && task.queue.load(std::memory_order_relaxed) == queue &&
                positions.contains(task.position.load(std::memory_order_relaxed)));
    }
};

inline bool is_urgent(const Task& task) {
    const TaskQueue* queue = task.queue.load(std::memory_order_relaxed);
    return queue != nullptr && queue->is_urgent();
}

/// The tasks that wait for a thread, oldest first. Each thread that releases some has a list, from which the others
/// steal, and a second for urgent ones. Any thread.
///
/// Stealing a tiny task costs more than running it. So a thread that adds several gets a *head start* on them, which
/// lasts for as long as it takes them faster than they could be stolen.
class ReadyLists {
public:
    using Clock = std::chrono::steady_clock;

    /// One thread's view.
    struct Seeker {
        int own_list;
        unsigned searches = 0;
        /// By their numbers modulo 64, the lists that it leaves alone for the time being. Each look would slow their
        /// owners.
        std::uint64_t shunned = 0;
        Clock::time_point shunned_until = {};
    };

    /// The lists are numbered from 0.
    explicit ReadyLists(int count) : count_(count), lists_(2 * static_cast<std::size_t>(count)) {}

    /// Leaves `tasks` empty. `takes_them`: the caller goes on to do that.
    void push(int own_list, TaskList& tasks, bool are_urgent, bool takes_them);

    /// An urgent task, or else one from the own list, or else any. Null if there is none.
    Task* pop(Seeker& seeker);
    /// The same for a wanted task among the first and the last `reach` of each list.
    Task* pop(Seeker& seeker, const Wanted& wanted, std::uint32_t reach);
    /// False if it is in no list.
    bool remove(Task& task);

    bool has_urgent() const { return urgent_lists_in_use_.load() > 0; }
    bool has_any_in(int own_list) const { return lists_[own_list].size.load(std::memory_order_relaxed) != 0; }
    std::size_t size() const;
    /// How many threads they could keep busy. Tasks that one has a head start on count as one.
    std::size_t demand() const;

private:
    struct alignas(64) List {
        SpinLock lock;
        /// Sequentially consistent where it leaves 0: that announces work to a worker on its way out.
        std::atomic<std::uint32_t> size{0};
        /// Zero if there is none. Relaxed: it only steers who takes the tasks.
        std::atomic<Clock::time_point> head_start_end;
        TaskList tasks;

        bool is_reserved() const;
    };

    Task& take(int number, Task& task);
    template <class Choose>
    Task* look_into(int number, Seeker& seeker, Choose choose);
    template <class Choose>
    Task* search(Seeker& seeker, Choose choose);

    const int count_;
    /// The urgent ones come second.
    std::vector<List> lists_;
    /// Sequentially consistent, as their sizes are.
    alignas(64) std::atomic<int> urgent_lists_in_use_{0};
};

}  // namespace tandem::detail
