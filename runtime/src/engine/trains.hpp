#pragma once

// Host tasks of one queue that write the same data and have no options can only run one after another. When they back
// up, they are *coupled* into one task, a *train*, which has their accesses and runs them as errands on one thread. Any
// later task that conflicts with one of them conflicts with the last, so the train holds up nothing that they would
// not. If the engine must know one of them after all, the train is *dissolved*: those that have not run become tasks of
// their own, and it waits for the last. All under the engine's lock.

#include "engine/task.hpp"

namespace tandem::detail {

class Executor;

/// Admits a task that `fits_train`, into a train if that pays. Takes over one reference to it.
void admit_or_couple(Executor& executor, Task& task);

/// Makes an unfinished errand of a train a task of its own.
void uncouple(Executor& executor, Task& errand);

/// Returns the first errand that had not ended, or null.
Task* dissolve(Executor& executor, Task& train);

}  // namespace tandem::detail
