#include <tandem/scheduler/forecast.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail {

void Forecast::BestPace::note(double seconds_per_amount, double now) {
    open_ = std::min(open_, seconds_per_amount);
    if (!open_since_) open_since_ = now;
    if (2 * (now - *open_since_) < tuning::chunk_seconds) return;
    closed_.add(std::exchange(open_, never));
    open_since_ = now;
}

void Forecast::count(const void* kernel, double amount, int change) {
    (change > 0 ? submitted_kernels_ : finished_kernels_) += 1;
    Kind& kind = kinds_[kernel];
    kind.unfinished_amount += change * amount;
    unfinished_ = unfinished_ + kind.per_amount * (change * amount);
}

Prospect Forecast::note_submitted(const void* kernel, double amount) {
    count(kernel, amount, 1);
    // A stream never lets its queue run empty, so it is enough that the queue has turned over.
    if (finished_kernels_ >= submitted_at_round_) {
        ++round_;
        submitted_at_round_ = submitted_kernels_;
    }
    return ahead();
}

// With nothing queued, the program may be about to end.
Prospect Forecast::note_finished(const void* kernel, double amount) {
    count(kernel, amount, -1);
    return finished_kernels_ < submitted_kernels_ ? ahead() : Prospect{};
}

/// Sets what is expected of the other kernels of its kind.
void Forecast::expect(const Plan& plan, Kind& kind, double seconds) {
    const double amount = plan.subject.work;
    const Foresight& foresight = *plan.foresight;
    const double least_seconds =
        std::min(kind.pace.seconds_per_amount() * amount, kind.pace.is_known() ? never : foresight.when_warm(seconds));
    const Prospect each = foresight.prospect(least_seconds) * (1 / amount);
    unfinished_ = unfinished_ + (each + kind.per_amount * -1) * kind.unfinished_amount;
    kind.per_amount = each;
}

Prospect Forecast::note_progress(const void* kernel, double amount, const Plan& plan, double seconds, double share) {
    Kind& kind = kinds_[kernel];
    expect(plan, kind, seconds);
    return ahead() + kind.per_amount * -amount +
           plan.foresight->prospect(seconds) * (plan.can_be_joined() ? 1 - share : 0);
}

void Forecast::note_end(const void* kernel, const Plan& plan, double seconds, double now) {
    Kind& kind = kinds_[kernel];
    const Prospect before = kind.outlook.ahead();
    if (std::exchange(kind.round, round_) != round_) kind.outlook.note_round();
    kind.outlook.note_end(plan.foresight->prospect(seconds));
    to_be_submitted_ = to_be_submitted_ + kind.outlook.ahead() + before * -1;
    if (!plan.is_cold) kind.pace.note(seconds / plan.subject.work, now);
    expect(plan, kind, seconds);
}

Prospect Forecast::note_round() {
    ++round_;
    return ahead();
}

}  // namespace tandem::detail
