#pragma once

#include <tandem/scheduler/scheduler.hpp>

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace tandem::detail {

/// The work that lies ahead of the CPU while no GPU has started: what is running, what is queued, and what the program
/// is expected to come back with. A `kernel` is as in Facts, and an `amount` is its items times the work hint, or 0 if
/// that is not known until it starts.
class Forecast {
public:
    /// Each kernel lies between these two calls. All calls that return a prospect return the one for `pays_for_gpu`.
    Prospect note_submitted(const void* kernel, double amount);
    Prospect note_finished(const void* kernel, double amount);
    /// These two are for a plan that has a foresight. The CPU would take `seconds` for all of it, and has done `share`.
    Prospect note_progress(const void* kernel, double amount, const Plan& plan, double seconds, double share);
    void note_end(const void* kernel, const Plan& plan, double seconds, double now);
    /// A kernel has drained a list, and goes on with the next.
    Prospect note_round();

private:
    /// The fastest of a kernel's warm runs in the last stretches of a few milliseconds. It stands for thousands
    /// that are queued, so one hiccup must not set it, even one that holds up several runs at once.
    class BestPace {
    public:
        void note(double seconds_per_amount, double now);
        bool is_known() const { return closed_.value().has_value(); }
        double seconds_per_amount() const { return std::min(is_known() ? closed_.hope(0) : never, open_); }

    private:
        /// By stretch.
        Estimate closed_;
        double open_ = never;
        std::optional<double> open_since_;
    };

    struct Kind {
        double unfinished_amount = 0;
        BestPace pace;
        Prospect per_amount;
        /// With the last round that it ran in.
        Outlook outlook;
        Index round = 0;
    };

    Prospect ahead() const { return unfinished_ + to_be_submitted_; }
    void count(const void* kernel, double amount, int change);
    void expect(const Plan& plan, Kind& kind, double seconds);

    std::unordered_map<const void*, Kind> kinds_;
    Index submitted_kernels_ = 0;
    Index finished_kernels_ = 0;
    Index round_ = 0;
    Index submitted_at_round_ = 0;
    /// The sums over the kinds.
    Prospect unfinished_;
    Prospect to_be_submitted_;
};

}  // namespace tandem::detail
