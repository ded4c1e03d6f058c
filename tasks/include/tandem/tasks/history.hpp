#pragma once

#include <tandem/queues/spin_lock.hpp>
#include <tandem/tasks/task_map.hpp>

#include <limits>

namespace tandem::detail {

/// Which tasks have used which elements of one buffer, as far as a later one may have to wait for them. All calls are
/// under its `lock`.
class History {
public:
    static constexpr Range everything{0, std::numeric_limits<Index>::max()};

    explicit History(const Layout& arrangement) : layout(arrangement) {}

    /// The elements by which an access to this buffer is ordered.
    Region region_of(const TaskAccess& access) const {
        return access.is_box ? Region{layout.box_with(access.span)} : access.span;
    }

    /// Finds what `access` must follow, and sets its flags. Finished tasks may be among them.
    /// `awaits_writer` is set only if that `is_wanted`, since it takes a look at their records.
    void find_predecessors(TaskAccess& access, Predecessors& found, bool is_wanted);
    /// Enters the task, once that has been done for all of its accesses. If it throws, it has forgotten no other task.
    void add(const TaskAccess& access, TaskRef task);
    /// Every task that may still use the buffer.
    void find_users(Predecessors& found);
    /// The unfinished last writers within `region`, each with its part of that, unless it has more than `most`.
    std::vector<std::pair<TaskRef, Box>> last_writers(const Region& region, std::size_t most) const;
    /// The tasks from now on find a list empty, until one appends to it.
    void note_clearing() { is_cleared_ = true; }

    /// A list's has one dimension, and no elements. It has a cache line apart from what changes.
    const Layout layout;
    alignas(64) SpinLock lock;

private:
    bool touches_nothing(const TaskAccess& access) const {
        return access.span.empty() || (is_cleared_ && access.mode != AccessMode::append);
    }

    bool is_cleared_ = false;
    /// The last of each element, so these boxes do not overlap.
    TaskMap writers_;
    /// Those since, and perhaps some before.
    TaskMap readers_;
    /// Tasks that touch no element, but need the buffer to be there.
    TaskSet bystanders_;
};

}  // namespace tandem::detail
