#pragma once

#include <chrono>

namespace tandem::detail {

/// The clock that the scheduler and the trace go by.
inline double now_seconds() {
    return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// When an operation ran.
struct Timing {
    /// Finding the start costs a GPU another call, so it is left at 0 unless this is set.
    bool wants_start = false;
    /// By `now_seconds`.
    double start = 0;
    double seconds = 0;
};

}  // namespace tandem::detail
