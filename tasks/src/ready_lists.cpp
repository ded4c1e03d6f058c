#include <tandem/tasks/ready_lists.hpp>

#include <algorithm>
#include <mutex>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// About what it costs to move a task to another thread. The owner keeps its head start by taking a task this often.
constexpr std::chrono::nanoseconds stealing_time = 600ns;
constexpr std::chrono::nanoseconds first_head_start = 3 * stealing_time;
constexpr std::chrono::nanoseconds pause_after_clash = 2us;
constexpr unsigned searches_per_turn = 61;
/// Fewer tasks are not worth a look at the clock.
constexpr std::uint32_t least_reserved_tasks = 3;

}  // namespace

bool ReadyLists::List::is_reserved() const {
    const Clock::time_point end = head_start_end.load(std::memory_order_relaxed);
    return end != Clock::time_point{} && Clock::now() < end;
}

Task& ReadyLists::take(int number, Task& task) {
    List& list = lists_[number];
    list.tasks.erase(task).ready_list.store(0, std::memory_order_relaxed);
    list.size.store(list.tasks.size(), std::memory_order_relaxed);
    if (list.tasks.empty() && number >= count_) --urgent_lists_in_use_;
    return task;
}

void ReadyLists::push(int own_list, TaskList& tasks, bool are_urgent, bool takes_them) {
    const int number = own_list + (are_urgent ? count_ : 0);
    List& to = lists_[number];
    const bool is_one = tasks.size() == 1;
    const auto head_start_end =
        takes_them && tasks.size() >= least_reserved_tasks ? Clock::now() + first_head_start : Clock::time_point{};
    const std::lock_guard lock{to.lock};
    for (Task* task = tasks.front(); task != nullptr; task = is_one ? nullptr : task->next)
        task->ready_list.store(static_cast<std::uint16_t>(number + 1), std::memory_order_relaxed);
    const bool was_empty = to.tasks.empty();
    if (was_empty) to.head_start_end.store(head_start_end, std::memory_order_relaxed);
    to.tasks.append(tasks);
    to.size.store(to.tasks.size(), was_empty ? std::memory_order_seq_cst : std::memory_order_relaxed);
    if (was_empty && are_urgent) ++urgent_lists_in_use_;
}

/// `choose(TaskList&)` is called under the lock, if there are tasks. It gives one or null.
template <class Choose>
Task* ReadyLists::look_into(int number, Seeker& seeker, Choose choose) {
    List& list = lists_[number];
    const bool is_own = number == seeker.own_list || number == seeker.own_list + count_;
    const std::uint64_t bit = std::uint64_t{1} << number % 64;
    if (((seeker.shunned & bit) != 0 && !is_own) || list.size.load(std::memory_order_relaxed) == 0) return nullptr;
    const auto shun = [&](Clock::time_point end) {
        seeker.shunned_until = seeker.shunned != 0 ? std::min(seeker.shunned_until, end) : end;
        seeker.shunned |= bit;
        return nullptr;
    };
    if (!is_own && list.is_reserved()) return shun(list.head_start_end.load(std::memory_order_relaxed));
    // Thieves that queued up for the lock would only keep each other from it.
    const std::unique_lock lock = is_own ? std::unique_lock{list.lock} : std::unique_lock{list.lock, std::try_to_lock};
    if (!lock) return shun(Clock::now() + pause_after_clash);
    Task* const chosen = list.tasks.empty() ? nullptr : choose(list.tasks);
    if (chosen == nullptr) return nullptr;
    if (const Clock::time_point end = list.head_start_end.load(std::memory_order_relaxed); end != Clock::time_point{})
        list.head_start_end.store(is_own ? end + stealing_time : Clock::time_point{}, std::memory_order_relaxed);
    return &take(number, *chosen);
}

template <class Choose>
Task* ReadyLists::search(Seeker& seeker, Choose choose) {
    if (seeker.shunned != 0 && Clock::now() >= seeker.shunned_until) seeker.shunned = 0;
    // A thread whose own list never runs dry must not leave the others to starve.
    const int start = ++seeker.searches % searches_per_turn != 0
                          ? seeker.own_list
                          : static_cast<int>(seeker.searches / searches_per_turn % count_);
    for (int first = has_urgent() ? count_ : 0; first >= 0; first -= count_) {
        for (int list = start, left = count_; left > 0; --left, list = list + 1 < count_ ? list + 1 : 0) {
            if (Task* task = look_into(first + list, seeker, choose)) return task;
        }
    }
    return nullptr;
}

Task* ReadyLists::pop(Seeker& seeker) {
    return search(seeker, [](const TaskList& tasks) { return tasks.front(); });
}

Task* ReadyLists::pop(Seeker& seeker, const Wanted& wanted, std::uint32_t reach) {
    return search(seeker, [&](const TaskList& tasks) -> Task* {
        Task* old = tasks.front();
        Task* young = tasks.back();
        for (std::uint32_t left = std::min(reach, (tasks.size() + 1) / 2); left > 0; --left) {
            if (wanted.includes(*old)) return old;
            if (wanted.includes(*young)) return young;
            old = old->next;
            young = tasks.before(*young);
        }
        return nullptr;
    });
}

bool ReadyLists::remove(Task& task) {
    const std::uint16_t number = task.ready_list.load(std::memory_order_relaxed);
    if (number == 0) return false;
    List& list = lists_[number - 1];
    const std::lock_guard lock{list.lock};
    if (task.ready_list.load(std::memory_order_relaxed) != number) return false;
    take(number - 1, task);
    return true;
}

std::size_t ReadyLists::size() const {
    std::size_t total = 0;
    for (const List& list : lists_) total += list.size.load();
    return total;
}

std::size_t ReadyLists::demand() const {
    std::size_t total = 0;
    for (const List& list : lists_) {
        if (const std::uint32_t size = list.size.load(); size > 0) total += list.is_reserved() ? 1 : size;
    }
    return total;
}

}  // namespace tandem::detail
