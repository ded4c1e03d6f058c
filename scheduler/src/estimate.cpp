#include <tandem/scheduler/estimate.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail {

void Estimate::add(double sample, double time, bool is_cold) {
    const double last_time = std::exchange(time_, time);
    const std::optional<double> before = value();
    cold_bound_ = !is_cold ? never : sample / (before ? tuning::cold_factor : tuning::guess_factor);
    if (before && sample >= *before && cold_bound_ <= *before) return;  // It is no news.
    if (count_ == samples_.size()) std::ranges::rotate(samples_, samples_.begin() + 1);
    count_ = std::min(count_ + 1, samples_.size());
    samples_[count_ - 1] = sample;
    if (before && value() > *before * tuning::change_factor) risen_at_ = last_time;
}

std::optional<double> Estimate::value() const {
    if (count_ == 0) return std::nullopt;
    if (count_ == 1) return samples_[0];
    const auto [low, high] = std::minmax(samples_[0], samples_[1]);
    return count_ == 2 ? low : std::clamp(samples_[2], low, high);
}

double Estimate::hope(double time) const {
    return std::min(std::ranges::min(samples()), cold_bound_) / doubt_since(time_, time, risen_at_);
}

double doubt_since(double time, double now, double start) {
    // What a stored model knows has lasted long.
    const double span =
        time > start ? std::min(tuning::patience * (time - start), tuning::memory_seconds) : tuning::memory_seconds;
    const double age = (now - time) / span;
    return 1 + age * age;
}

std::optional<double> Shortfall::note_run(double seconds, double perfect_seconds) {
    lasted_seconds_ += perfect_seconds;
    seconds_ += seconds;
    perfect_seconds_ += perfect_seconds;
    if (tuning::patience * perfect_seconds_ < std::min(lasted_seconds_, tuning::memory_seconds)) return std::nullopt;
    return std::max(std::exchange(seconds_, 0) / std::exchange(perfect_seconds_, 0), 1.0);
}

double TrialBudget::left_seconds(double now) const {
    return tuning::trial_share * (now - start_time_) - spent_seconds_;
}

}  // namespace tandem::detail
