#pragma once

#include "engine/task.hpp"

#include <boost/lockfree/stack.hpp>

#include <deque>
#include <mutex>

namespace tandem::detail {

/// The records of one engine. Any thread; it locks and allocates only while the number of live tasks is at a new high.
class TaskPool {
public:
    explicit TaskPool(Engine& engine) : engine_(engine) {}

    /// A blank record with one reference.
    Task& take() {
        Task* task = nullptr;
        if (!free_.pop(task)) {
            const std::lock_guard lock{mutex_};
            free_.reserve(1);
            task = &records_.emplace_back(engine_);
        }
        task->references.store(1, std::memory_order_relaxed);
        return *task;
    }

    static void retain(Task& task) { task.references.fetch_add(1, std::memory_order_relaxed); }

    /// Its inputs must have been dropped before the last release.
    void release(Task& task) {
        if (task.references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
        static_cast<TaskSpecification&>(task) = {};
        task.progress.store(task_pending);
        task.name.clear();
        task.failure.reset();
        task.skipped = false;
        task.chunks.clear();
        free_.push(&task);
    }

private:
    Engine& engine_;
    boost::lockfree::stack<Task*> free_{0};
    std::mutex mutex_;
    std::deque<Task> records_;
};

}  // namespace tandem::detail
