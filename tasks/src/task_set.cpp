#include <tandem/tasks/task_set.hpp>

#include <algorithm>
#include <memory>

namespace tandem::detail {
namespace {

/// More tasks than this are joined before they are followed, or noted, more than once.
constexpr std::size_t most_unjoined = 8;
/// A set that has been larger gives its memory back when it is emptied.
constexpr std::size_t most_kept_capacity = 64;

}  // namespace

void TaskSet::insert(TaskRef task) {
    if (!tasks_.empty() && tasks_.back() == task) return;
    // Looking only when it would grow keeps an insertion O(1) on average.
    if (tasks_.size() == tasks_.capacity()) {
        if (tasks_.size() >= most_unjoined) forget_finished();
        tasks_.reserve(std::max(2 * tasks_.size(), most_unjoined));
    }
    tasks_.push_back(task);
}

void TaskSet::assign(TaskRef task) {
    clear();
    tasks_.push_back(task);
}

void TaskSet::clear() {
    tasks_.clear();
    if (tasks_.capacity() <= most_kept_capacity) return;
    std::destroy_at(&tasks_);  // A small vector has no other way back to its inner room.
    std::construct_at(&tasks_);
}

void TaskSet::forget_finished() {
    tasks_.erase(std::ranges::remove_if(tasks_, &TaskRef::is_finished).begin(), tasks_.end());
}

void TaskSet::shorten(Predecessors& joiner) {
    if (tasks_.size() > most_unjoined) forget_finished();
    if (tasks_.size() > most_unjoined) assign(joiner.join(tasks()));
}

}  // namespace tandem::detail
