#pragma once

// Whether the work to come calls for starting a GPU.

#include <tandem/scheduler/policy.hpp>

namespace tandem::detail {

/// Some work of the CPU's, and how much of its time a GPU would save.
struct Prospect {
    Prospect operator*(double factor) const { return {seconds * factor, saved_seconds * factor}; }
    Prospect operator+(Prospect other) const { return {seconds + other.seconds, saved_seconds + other.saved_seconds}; }

    double seconds = 0;
    double saved_seconds = 0;
};

/// What a GPU that has not started might do for one dispatch.
struct Foresight {
    /// If the CPU takes `seconds` for it.
    Prospect prospect(double seconds) const;
    /// The least that the next dispatch like it may take.
    double when_warm(double seconds) const;

    Candidate gpu;
    double cpu_speed;
    /// What its first touch of pages and threads may cost.
    double cold_seconds;
};

/// Foretells what a program will submit of one kernel from what it has done. A *round* begins when it submits more,
/// and the work that it had at the last one's beginning is done.
class Outlook {
public:
    void note_round();
    void note_end(Prospect work) { round_ = round_ + work; }

    Prospect ahead() const;

private:
    Prospect round_;
    /// The longest round may have been setting-up, so it counts only as much as the next longest.
    Prospect longest_;
    Prospect others_;
    double next_longest_seconds_ = 0;
};

/// Whether it saves more than its start and its end cost. That is little if the process has paid for its driver.
bool pays_for_gpu(Prospect ahead, bool has_driver = false);

/// A start beside busy cores takes up to half as long again. So meanwhile only this part of the CPU's threads goes on
/// with work that the GPU could take over: the less, the sooner that would catch up.
double cpu_share_during_start(Prospect ahead);

/// Foretells the rest of a running job from the latest part of its progress, since its first items may be the cheap
/// ones, and its threads slow to wake.
class Progress {
public:
    /// `share` has been begun after `seconds`, and moves in steps of up to `step`. Returns the least time for all of it
    /// at the recent rate, or 0 if it is too soon to say.
    double note(double seconds, double share, double step = 0);

private:
    struct Mark {
        double seconds = 0;
        double share = 0;
    };

    struct Guess {
        double seconds = 0;
        double total_seconds = 0;
    };

    Mark older_;
    Mark newer_;
    /// Two that were made about a millisecond apart.
    Guess last_;
    double earlier_total_seconds_ = 0;
};

}  // namespace tandem::detail
