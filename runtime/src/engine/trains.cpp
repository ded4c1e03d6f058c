#include "engine/trains.hpp"

#include "engine/buffer_state.hpp"
#include "engine/dependencies.hpp"
#include "engine/engine.hpp"
#include "engine/errands.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

/// A shorter chain may well be over before a train has paid for itself.
constexpr int least_streak = 4;

bool is_same(const TaskAccess& one, const TaskAccess& other) {
    if (one.buffer != other.buffer || one.mode != other.mode || one.footprint.kind() != other.footprint.kind())
        return false;
    const Shape& shape = one.buffer->shape;
    return one.footprint.kind() == FootprintKind::whole || one.footprint.of({}, shape) == other.footprint.of({}, shape);
}

bool writes_anything(const Task& task) {
    return std::ranges::any_of(task.accesses, [&](const TaskAccess& access) {
        return access.mode != AccessMode::read && !ordered_elements(task, access).empty();
    });
}

/// Whether a task that is submitted now would come right behind `task`.
bool is_last(const Task& task) {
    return task.successors.empty() && task.queue->last_barrier.unfinished() == nullptr;
}

bool has_room(const Task& task) {
    return task.is_train() && !task.started && !task.is_dissolved && task.errands.size() < most_bundle_size;
}

void couple(Task& errand, Task& train) {
    errand.accesses.clear();  // The train keeps the buffers alive.
    errand.train = &train;
    errand.errand.store(Errand::waiting, std::memory_order_release);
    train.errands.push_back(&errand);
}

Task& start_train(Executor& executor, Task& first) {
    Task& train = first.engine.tasks().take();
    train.fits_train = true;
    train.accesses = first.accesses;
    make_bundle(train, *first.queue);
    couple(first, train);
    executor.admit(train, host_packet);
    return train;
}

void restore(Task& errand) {
    errand.accesses = errand.train->accesses;
    TaskPool::retain(errand);
    Intake::add(*errand.queue);
}

}  // namespace

void admit_or_couple(Executor& executor, Task& task) {
    BufferState::Streak& streak = task.accesses.front().buffer->streak;
    Task* last = streak.last.unfinished();
    const bool goes_on =
        last != nullptr && last->queue == task.queue && std::ranges::equal(last->accesses, task.accesses, is_same);
    if (goes_on && has_room(*last) && is_last(*last)) {
        --task.queue->unfinished;
        return couple(task, *last);
    }
    streak.length = goes_on ? std::min(streak.length + 1, least_streak) : 0;
    if (streak.length == least_streak && executor.allows_trains() && writes_anything(task)) {
        streak.last = start_train(executor, task).ref();
    } else {
        executor.admit(task, host_packet);
        streak.last = task.ref();
    }
}

void uncouple(Executor& executor, Task& errand) {
    Task& train = *errand.train;
    // Programs often wait for the last task of a chain, which need not cost the others their train.
    if (&errand == train.errands.back() && is_last(train) && errand.pass(Errand::waiting, Errand::none)) {
        restore(errand);
        executor.admit(errand, host_packet);
    } else {
        dissolve(executor, train);
    }
}

Task* dissolve(Executor& executor, Task& train) {
    train.is_dissolved = true;
    Task* first = nullptr;
    Task* last = nullptr;
    // In their order, since the train's thread stops at the first that has been taken out.
    for (Task* errand : train.errands) {
        const bool is_waiting = errand->pass(Errand::waiting, Errand::none);
        if (!is_waiting && !errand->pass(Errand::running, Errand::none)) continue;
        restore(*errand);
        const TaskRef before = last != nullptr ? last->ref() : TaskRef{};
        executor.adopt(*errand, last != nullptr ? std::span{&before, 1} : std::span<const TaskRef>{train.predecessors},
                       !is_waiting);
        if (first == nullptr) first = errand;
        last = errand;
    }
    if (last != nullptr) order_after(last->ref(), train);
    return first;
}

}  // namespace tandem::detail
