#pragma once

#include <tandem/tasks/task.hpp>

#include <boost/intrusive/set.hpp>

#include <array>
#include <mutex>

namespace tandem::detail {

/// Those who want to hear when a task has reached a state. Few tasks have any, so they are kept here and not in the
/// records. Any thread.
class Watchers {
public:
    class Watcher : public boost::intrusive::set_base_hook<> {
    public:
        /// Somebody must keep the task's record for as long as it is watched.
        Watcher(Task& watched, State until) : task(watched), state(until) {}

        /// Called once, under a lock of the Watchers.
        virtual void reached() = 0;

        Task& task;
        const State state;

    protected:
        ~Watcher() = default;
    };

    /// The call may come at once.
    void add(Watcher& watcher);
    /// No call comes after this.
    void remove(Watcher& watcher);

    /// For a task that has changed its state, and is watched.
    void notify(Task& task);

private:
    struct TaskOf {
        using type = const Task*;  // NOLINT(readability-identifier-naming): Boost's name.
        type operator()(const Watcher& watcher) const { return &watcher.task; }
    };

    struct Bucket {
        std::mutex mutex;
        boost::intrusive::multiset<Watcher, boost::intrusive::key_of_value<TaskOf>> watchers;
    };

    Bucket& bucket_of(const Task& task) {
        return buckets_[reinterpret_cast<std::uintptr_t>(&task) / sizeof(Task) % buckets_.size()];
    }

    std::array<Bucket, 32> buckets_;
};

}  // namespace tandem::detail
