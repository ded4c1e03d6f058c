#pragma once

#include <functional>

namespace tandem::detail {

/// A oneTBB arena for workers. Its source is the only one that uses oneTBB's tasks.
class WorkerArena {
public:
    explicit WorkerArena(int workers);
    ~WorkerArena();
    WorkerArena(const WorkerArena&) = delete;
    WorkerArena& operator=(const WorkerArena&) = delete;

    /// Has `function(context)` called on one of oneTBB's threads, unless the process is ending. The arena may be
    /// destroyed during that call.
    void enqueue(void (*function)(void*), void* context);

    /// The same for the application's arena, through its `enqueue`.
    static void enqueue(const std::function<void(std::function<void()>)>& enqueue, void (*function)(void*),
                        void* context);

    /// Tells a leak checker of an object that a worker is yet to free, which the end of the process may forestall.
    static void note_late_release(const void* object);

private:
    struct State;
    /// Owned, but left alone once the process is ending.
    State* state_;
};

}  // namespace tandem::detail
