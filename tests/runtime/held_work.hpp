#pragma once

#include <tandem/tandem.hpp>

#include <gtest/gtest.h>

#include <chrono>

namespace tandem::test {

/// Whether a task is still unfinished after all that was free to start has run. The runtime must have one thread, which
/// takes tasks in the order in which they became ready.
inline bool is_held(Runtime& runtime, const Event& event) {
    if (event.ready()) return false;  // This also makes all ready that can be.
    Queue queue{runtime};
    // The first may overtake a task that the thread is just taking from its queue, but the second cannot.
    for (int probe = 0; probe < 2; ++probe)
        EXPECT_TRUE(queue.submit([] {}).wait_for(std::chrono::seconds{60}));  // A plain wait would run it out of turn.
    return !event.ready();
}

}  // namespace tandem::test
