#pragma once

#include <algorithm>

namespace tandem::detail {

/// The dispatches that a device has, and when they should be done.
///
/// Kernels that overlap on a device each take longer, but their times do not add up. So a device that stays busy is
/// expected to get through its work at the pace that it has shown since it was last idle.
class Load {
public:
    bool is_idle() const { return dispatches_ == 0; }
    /// Only if it is not idle.
    double busy_until() const { return busy_until_; }

    /// For a dispatch that is expected to take so long.
    void add(double seconds, double now) {
        if (is_idle()) {
            *this = {};
            busy_since_ = now;
        }
        ++dispatches_;
        queued_seconds_ += seconds;
        busy_until_ = std::max(busy_until_, now) + seconds * pace_;
    }

    /// Takes the `seconds` that were added. `now` may be 0 if the caller has not read the clock.
    void remove(double seconds, double now) {
        --dispatches_;
        queued_seconds_ -= seconds;
        ended_seconds_ += seconds;
        if (now <= busy_since_) return;
        pace_ = std::min((now - busy_since_) / ended_seconds_, 1.0);
        busy_until_ = std::min(busy_until_, now + queued_seconds_ * pace_);
    }

private:
    int dispatches_ = 0;
    double busy_since_ = 0;
    double busy_until_ = 0;
    /// What was expected of the dispatches that it has, and of those that have ended since it was idle.
    double queued_seconds_ = 0;
    double ended_seconds_ = 0;
    double pace_ = 1;
};

}  // namespace tandem::detail
