#include <tandem/tasks/watchers.hpp>

namespace tandem::detail {

void Watchers::add(Watcher& watcher) {
    Bucket& bucket = bucket_of(watcher.task);
    const std::lock_guard lock{bucket.mutex};
    watcher.task.watch() >= watcher.state ? watcher.reached() : static_cast<void>(bucket.watchers.insert(watcher));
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
    for (auto [next, end] = bucket.watchers.equal_range(&task); next != end;) {
        const auto watcher = next++;
        if (state >= watcher->state) bucket.watchers.erase_and_dispose(watcher, [](Watcher* met) { met->reached(); });
    }
}

}  // namespace tandem::detail
