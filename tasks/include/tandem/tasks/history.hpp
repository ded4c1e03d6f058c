#pragma once

#include <tandem/memory/range_map.hpp>
#include <tandem/queues/spin_lock.hpp>
#include <tandem/tasks/task.hpp>

#include <boost/container/small_vector.hpp>

#include <span>
#include <vector>

namespace tandem::detail {

/// Some tasks, of which the finished ones may be forgotten.
class TaskSet {
public:
    void insert(TaskRef task);
    /// Makes it that one task. It allocates nothing.
    void assign(TaskRef task) { tasks_.assign(1, task); }
    void clear();
    void forget_finished();
    std::span<const TaskRef> tasks() const { return {tasks_.data(), tasks_.size()}; }

    friend bool operator==(const TaskSet& one, const TaskSet& other);

private:
    boost::container::small_vector<TaskRef, 2> tasks_;
};

/// Is told of the tasks that an access must follow.
class Predecessors {
public:
    virtual void add(TaskRef task, Reason reason) = 0;
    /// Makes a marker that follows all of `tasks`, and can stand for them.
    virtual TaskRef join(std::span<const TaskRef> tasks) = 0;

protected:
    ~Predecessors() = default;
};

/// Which tasks have used which elements of one buffer, as far as a later one may have to wait for them. All calls are
/// under its `lock`.
///
/// The edges that it gives grow as the accesses do, and not as their product: where many tasks follow the same many
/// others, a marker goes between them.
class History {
public:
    static constexpr Range everything = RangeMap<int>::everything;

    /// Finds what `access` must follow, and sets its flags. Finished tasks may be among them.
    /// `awaits_writer` is set only if that `is_wanted`, since it takes a look at their records.
    void find_predecessors(TaskAccess& access, Predecessors& found, bool is_wanted);
    /// Enters the task, once that has been done for all of its accesses. If it throws, it has forgotten no other task.
    void add(const TaskAccess& access, TaskRef task);

    /// Every task that may still use the buffer.
    void find_users(Predecessors& found) const;

    /// The tasks from now on find a list empty, until one appends to it.
    void note_clearing() { is_cleared_ = true; }

    SpinLock lock;

private:
    struct Users {
        TaskRef writer;
        /// Since the writer.
        TaskSet readers;

        friend bool operator==(const Users&, const Users&) = default;
    };

    /// The reads of one range that spans many runs, kept apart from those.
    struct WideRead {
        Range elements;
        /// Of any part of it, and the latest marker that has taken the place of some.
        TaskSet writers;
        TaskRef joined;
        TaskSet readers;
    };

    WideRead* find_wide_read(Range elements);
    WideRead& add_wide_read(Range elements, Predecessors& joiner);

    RangeMap<Users> users_;
    /// Oldest first.
    std::vector<WideRead> wide_reads_;
    /// Tasks that touch no element, but need the buffer to be there.
    TaskSet bystanders_;
    bool is_cleared_ = false;
};

}  // namespace tandem::detail
