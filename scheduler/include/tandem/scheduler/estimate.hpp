#pragma once

#include <array>
#include <limits>
#include <optional>
#include <span>

namespace tandem::detail {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What is known of a cost: what to expect, and what to hope for.
///
/// It expects the median of the last three samples, so that one spike does not move it, and a lasting change does after
/// two. Of two it takes the lower, since what disturbs a time makes it longer. Times are on any clock that starts at 0.
class Estimate {
public:
    /// A sample `is_cold` if it is the first after a change of plan, and so only an upper bound.
    void add(double sample, double time = 0, bool is_cold = false);

    std::optional<double> value() const;
    /// The least that it may be by now. That falls as the samples age, and the sooner the less long the cost had been
    /// as high as they show. Only with a value.
    double hope(double time) const;

    /// Oldest first.
    std::span<const double> samples() const { return {samples_.data(), count_}; }
    bool is_settled() const { return count_ == samples_.size() && cold_bound_ == never; }

private:
    std::array<double, 3> samples_{};
    std::size_t count_ = 0;
    /// That of the latest sample, and how low the next might be if that was cold.
    double time_ = 0;
    double cold_bound_ = never;
    /// When it last rose by more than chance.
    double risen_at_ = 0;
};

/// The factor by which what was known at `time`, and had held from `start` on, may have changed by `now`.
double doubt_since(double time, double now, double start = 0);

/// Makes samples of how much longer runs take than perfect ones. The longer a plan has lasted, the more of its runs go
/// into one, so that a hiccup does not end a plan that has long been good.
class Shortfall {
public:
    /// A sample, if one is complete.
    std::optional<double> note_run(double seconds, double perfect_seconds);

private:
    double lasted_seconds_ = 0;
    /// Since the last sample.
    double seconds_ = 0;
    double perfect_seconds_ = 0;
};

/// What trials may cost: a part of the program's time so far, less what they have cost. A *trial* is a plan that is
/// expected to lose, but might win.
class TrialBudget {
public:
    explicit TrialBudget(double start_time = 0) : start_time_(start_time) {}

    double left_seconds(double now) const;
    void charge(double seconds) { spent_seconds_ += seconds; }
    double spent_seconds() const { return spent_seconds_; }

private:
    double start_time_;
    double spent_seconds_ = 0;
};

}  // namespace tandem::detail
