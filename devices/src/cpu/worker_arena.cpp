// ThreadSanitizer cannot see into the oneTBB library, so it takes the reuse of a task's memory for a race, and misses
// that `enqueue` comes before the task. This file is therefore never instrumented, and tells it of the hand-over.

#include "cpu/worker_arena.hpp"

#include <oneapi/tbb/task_arena.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null unless the sanitizer is linked.
extern "C" [[gnu::weak]] void __tsan_release(void* address);
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tandem::detail {

struct WorkerArena::State : tbb::task_arena {
    using task_arena::task_arena;
};

WorkerArena::WorkerArena(int workers) : state_(std::make_unique<State>(workers, 0)) {}
WorkerArena::~WorkerArena() = default;

void WorkerArena::enqueue(void (*function)(void*), void* context) {
    if (__tsan_release != nullptr) __tsan_release(context);
    state_->enqueue([function, context] {
        if (__tsan_acquire != nullptr) __tsan_acquire(context);
        function(context);
    });
}

}  // namespace tandem::detail
