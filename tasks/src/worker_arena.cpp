// ThreadSanitizer cannot see into the oneTBB library, so it takes the reuse of a task's memory for a race, and misses
// that `enqueue` comes before the task. This file is therefore never instrumented, and tells it of the hand-over.

#include <tandem/queues/exit_gate.hpp>
#include <tandem/tasks/worker_arena.hpp>

#include <oneapi/tbb/task_arena.h>

#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null unless the sanitizer is linked.
extern "C" [[gnu::weak]] void __tsan_release(void* address);
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tandem::detail {

namespace {

using TbbGate = ExitGate<tbb::task_arena>;

/// The handler runs after the application's static objects are destroyed, and before oneTBB's are.
[[gnu::constructor(101)]] void watch_for_exit() {
    std::atexit(TbbGate::close);
}

auto hand_over(void (*function)(void*), void* context) {
    if (__tsan_release != nullptr) __tsan_release(context);
    return [function, context] {
        if (__tsan_acquire != nullptr) __tsan_acquire(context);
        function(context);
    };
}

}  // namespace

struct WorkerArena::State : tbb::task_arena {
    using task_arena::task_arena;
};

WorkerArena::WorkerArena(int workers) : state_(new State(workers, 0)) {}

WorkerArena::~WorkerArena() {
    if (const TbbGate::Pass pass; pass) {
        delete state_;
    } else {
        note_late_release(state_);
    }
}

void WorkerArena::note_late_release(const void* object) {
    if (__lsan_ignore_object != nullptr) __lsan_ignore_object(object);
}

void WorkerArena::enqueue(void (*function)(void*), void* context) {
    if (const TbbGate::Pass pass; pass) state_->enqueue(hand_over(function, context));
}

void WorkerArena::enqueue(const std::function<void(std::function<void()>)>& enqueue, void (*function)(void*),
                          void* context) {
    enqueue(hand_over(function, context));
}

}  // namespace tandem::detail
