#pragma once

#include <memory>

namespace tandem::detail {

/// A oneTBB arena for workers. Its source is the only one that uses oneTBB's tasks.
class WorkerArena {
public:
    explicit WorkerArena(int workers);
    ~WorkerArena();

    /// Has `function(context)` called on one of oneTBB's threads. The arena may be destroyed during that call.
    void enqueue(void (*function)(void*), void* context);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::detail
