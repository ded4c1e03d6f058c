#include <tandem/scheduler/mix_record.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <limits>
#include <utility>

namespace tandem::detail {

// A disturbance only ever adds time, so the lesser of the two counts.
MixRecord::Excess MixRecord::Excess::confirmed_by(Excess other, double fastest_seconds) const {
    const auto [low_factor, high_factor] = std::minmax(factor, other.factor);
    const auto [low_seconds, high_seconds] = std::minmax(seconds, other.seconds);
    const bool is_floor =
        high_seconds < tuning::tie_factor * fastest_seconds && high_factor > tuning::promise_factor * low_factor;
    return {is_floor ? std::numeric_limits<double>::infinity() : low_factor, low_seconds};
}

void MixRecord::observe(DeviceSet mix, double modelled_seconds, double seconds) {
    const Excess shown{seconds / modelled_seconds, seconds};
    latest_factor_ = shown.factor;
    const auto entry = std::ranges::find(entries_, mix, &Entry::mix);
    if (entry == entries_.end()) return entries_.push_back({mix, shown, seconds, std::min(shown.factor, 1.0)});

    const Excess before = std::exchange(entry->latest, shown);
    const double factor = std::min(before.factor, shown.factor);
    entry->factor = factor < tuning::tie_factor ? factor : 1;

    entry->fastest_seconds = std::min(entry->fastest_seconds, seconds);
    Excess both = shown.confirmed_by(before, entry->fastest_seconds);
    // One disappointment proves nothing, but it decides a tie.
    if (shown.factor > tuning::tie_factor && both.factor < tuning::tie_factor) both = {tuning::tie_factor, seconds};
    std::erase_if(entry->confirmed, [&](const Excess& other) {
        const bool is_implied = other.factor <= both.factor && other.seconds <= both.seconds;
        return is_implied || other.least_seconds(modelled_seconds) > tuning::tie_factor * seconds;
    });
    if (entry->confirmed.size() == tuning::patience) entry->confirmed.erase(entry->confirmed.begin());
    entry->confirmed.push_back(both);
}

std::optional<double> MixRecord::least_seconds(DeviceSet mix, double modelled_seconds) const {
    const auto entry = std::ranges::find(entries_, mix, &Entry::mix);
    if (entry == entries_.end()) return std::nullopt;
    double least = entry->factor * modelled_seconds;
    for (const Excess& excess : entry->confirmed) least = std::max(least, excess.least_seconds(modelled_seconds));
    return least;
}

double MixRecord::likely_seconds(DeviceSet mix, double modelled_seconds) const {
    const auto entry = std::ranges::find(entries_, mix, &Entry::mix);
    if (entry == entries_.end()) return std::max(latest_factor_, 1.0) * modelled_seconds;
    if (entry->confirmed.empty()) return std::max(entry->latest.factor * modelled_seconds, entry->latest.seconds);
    return least_seconds(mix, modelled_seconds).value_or(0);
}

}  // namespace tandem::detail
