#include <tandem/scheduler/forecast.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail {

// One brief run that was held up must not stand for thousands that are queued, so a sample spans several.
void Forecast::Kind::note_warm_run(double seconds, double amount) {
    least_seconds_per_amount = std::min(least_seconds_per_amount, seconds / amount);
    unsampled_seconds += seconds;
    unsampled_amount += amount;
    if (2 * unsampled_seconds >= tuning::chunk_seconds)
        seconds_per_amount.add(std::exchange(unsampled_seconds, 0) / std::exchange(unsampled_amount, 0));
}

void Forecast::count(const void* kernel, double amount, int change) {
    unfinished_kernels_ += change;
    Kind& kind = kinds_[kernel];
    kind.unfinished_amount += change * amount;
    unfinished_ = unfinished_ + kind.per_amount * (change * amount);
}

Prospect Forecast::note_submitted(const void* kernel, double amount) {
    if (unfinished_kernels_ == 0) ++round_;
    count(kernel, amount, 1);
    return ahead();
}

// With nothing queued, the program may be about to end.
Prospect Forecast::note_finished(const void* kernel, double amount) {
    count(kernel, amount, -1);
    return unfinished_kernels_ > 0 ? ahead() : Prospect{};
}

/// Sets what is expected of the other kernels of its kind.
void Forecast::expect(const Plan& plan, Kind& kind, double seconds) {
    const double amount = plan.subject.work;
    const Foresight& foresight = *plan.foresight;
    const double least_seconds = kind.seconds_per_amount.samples().size() > 1
                                     ? kind.seconds_per_amount.hope(0) * amount
                                     : std::min(foresight.when_warm(seconds), kind.least_seconds_per_amount * amount);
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

void Forecast::note_end(const void* kernel, const Plan& plan, double seconds) {
    Kind& kind = kinds_[kernel];
    const Prospect before = kind.outlook.ahead();
    if (std::exchange(kind.round, round_) != round_) kind.outlook.note_round();
    kind.outlook.note_end(plan.foresight->prospect(seconds));
    to_be_submitted_ = to_be_submitted_ + kind.outlook.ahead() + before * -1;
    if (!plan.is_cold) kind.note_warm_run(seconds, plan.subject.work);
    expect(plan, kind, seconds);
}

Prospect Forecast::note_round() {
    ++round_;
    return ahead();
}

}  // namespace tandem::detail
