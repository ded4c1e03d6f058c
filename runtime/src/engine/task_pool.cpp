#include "engine/task_pool.hpp"

namespace tandem::detail {
namespace {

constexpr int records_per_growth = 16;

/// Threads that start one after another get different shelves.
unsigned thread_number() {
    static std::atomic<unsigned> threads{0};
    thread_local const unsigned number = threads.fetch_add(1, std::memory_order_relaxed);
    return number;
}

}  // namespace

Task& TaskPool::take() {
    std::size_t index = thread_number() % shelves_.size();
    while (!shelves_[index].try_use()) index = (index + 1) % shelves_.size();
    Shelf& shelf = shelves_[index];
    try {
        if (shelf.spare == nullptr) shelf.spare = refill(shelf);
    } catch (...) {
        shelf.end_use();
        throw;
    }
    Task& task = *std::exchange(shelf.spare, shelf.spare->next_free);
    shelf.end_use();
    if (task.next_free != nullptr) task.next_free->prefetch();
    task.shelf = static_cast<std::uint8_t>(index);
    task.references.store(1, std::memory_order_relaxed);
    return task;
}

Task* TaskPool::refill(Shelf& shelf) {
    Task* list = shelf.take_returned();
    // The thread of another shelf may have ended.
    for (auto other = shelves_.begin(); list == nullptr && other != shelves_.end(); ++other) {
        list = other->take_returned();
        if (list != nullptr || !other->try_use()) continue;
        list = std::exchange(other->spare, nullptr);
        other->end_use();
    }
    if (list != nullptr) return list;
    const std::lock_guard lock{mutex_};
    for (int count = 0; count < records_per_growth; ++count) {
        Task& task = records_.emplace_back(engine_);
        task.next_free = std::exchange(list, &task);
    }
    return list;
}

void TaskPool::put_back(Task& first, Task& last) {
    std::atomic<Task*>& head = shelves_[first.shelf].returned;
    last.next_free = head.load(std::memory_order_relaxed);
    while (!head.compare_exchange_weak(last.next_free, &first, std::memory_order_release, std::memory_order_relaxed))
        continue;
}

void TaskPool::Returns::add(Task& task) {
    task.make_blank();
    if (first_ != nullptr && first_->shelf != task.shelf) put_back();
    if (first_ == nullptr) last_ = &task;
    task.next_free = std::exchange(first_, &task);
}

}  // namespace tandem::detail
