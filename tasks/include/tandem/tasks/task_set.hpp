#pragma once

#include <tandem/tasks/task.hpp>

#include <boost/container/small_vector.hpp>

#include <span>

namespace tandem::detail {

/// Is told of the tasks that another must follow.
class Predecessors {
public:
    virtual void add(TaskRef task, Reason reason) = 0;
    /// Makes a marker that follows all of `tasks`, and can stand for them.
    virtual TaskRef join(std::span<const TaskRef> tasks) = 0;

protected:
    ~Predecessors() = default;
};

/// Some tasks, of which the finished ones may be forgotten.
class TaskSet {
public:
    void insert(TaskRef task);
    /// Makes it that one task. It allocates nothing.
    void assign(TaskRef task);
    void clear();
    void forget_finished();
    /// Puts a marker in their place if they are many.
    void shorten(Predecessors& joiner);

    bool empty() const { return tasks_.empty(); }
    std::span<const TaskRef> tasks() const { return {tasks_.data(), tasks_.size()}; }

private:
    boost::container::small_vector<TaskRef, 2> tasks_;
};

}  // namespace tandem::detail
