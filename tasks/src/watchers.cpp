#include <tandem/tasks/watchers.hpp>

namespace tandem::detail {

void Watchers::add(Watcher& watcher) {
    Bucket& bucket = bucket_of(watcher.task);
    const std::lock_guard lock{bucket.mutex};
    watcher.task.watch() >= watcher.state ? watcher.reached() : bucket.watchers.push_back(watcher);
}

void Watchers::remove(Watcher& watcher) {
    Bucket& bucket = bucket_of(watcher.task);
    const std::lock_guard lock{bucket.mutex};
    if (watcher.is_linked()) bucket.watchers.erase(bucket.watchers.iterator_to(watcher));
}

void Watchers::notify(Task& task) {
    Bucket& bucket = bucket_of(task);
    const std::lock_guard lock{bucket.mutex};
    const State state = task.state();
    bucket.watchers.remove_and_dispose_if(
        [&](const Watcher& watcher) { return &watcher.task == &task && state >= watcher.state; },
        [](Watcher* watcher) { watcher->reached(); });
}

}  // namespace tandem::detail
