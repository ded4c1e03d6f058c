#pragma once

#include <tandem/scheduler/tuning.hpp>

#include <algorithm>

namespace tandem::detail {

/// How fast a device is set to run, in parts of its highest clock and of its units.
struct Setting {
    double clock = 1;
    double units = 1;

    double speed() const { return clock * units; }
};

/// Keeps a device at work for no more than a part of the time, by holding back its next chunk.
class Pace {
public:
    double ready_time() const { return time_ + debt_seconds_ / duty_; }

    void set_duty(double duty, double now) {
        charge(0, now);
        duty_ = duty;
    }

    /// For a chunk that starts, and again with the difference once its real time is known.
    void charge(double seconds, double now) {
        // What a pause has made room for may follow without a gap, but only up to two chunks.
        const double paid = duty_ * std::max(now - time_, 0.0);
        debt_seconds_ = duty_ < 1 ? std::max(debt_seconds_ - paid, -2 * tuning::chunk_seconds * duty_) + seconds : 0;
        time_ = std::max(time_, now);
    }

private:
    double duty_ = 1;
    /// The work that the pauses had not yet made up for at `time_`.
    double debt_seconds_ = 0;
    double time_ = 0;
};

/// How a device takes part in one dispatch.
struct Operation {
    Setting setting = {};
    /// The part of the time in which it is planned to compute. At 0 it takes no work.
    double duty = 1;
    Pace* pace = nullptr;
    /// The part of a chunk's time in flight in which it is expected to compute, and not wait for copies.
    double computing_part = 1;
    /// Its clock, summed over time up to the start.
    double cycles = 0;
};

}  // namespace tandem::detail
