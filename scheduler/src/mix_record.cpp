#include <tandem/scheduler/mix_record.hpp>

#include <limits>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::size_t max_excesses = 8;
/// Times within this factor are the same.
constexpr double time_tolerance = 1.03;
/// Two runs that were both as fast as any have met a floor if the model sets them apart by this factor.
constexpr double telling_difference = 1.1;
/// Under this factor, a floor would gain too little to be worth the runs that look for it.
constexpr double notable_excess = 1.05;

}  // namespace

// A disturbance only ever adds time, so the lesser of the two counts.
MixRecord::Excess MixRecord::Excess::confirmed_by(Excess other, double fastest_seconds) const {
    const auto [low_factor, high_factor] = std::minmax(factor, other.factor);
    const auto [low_seconds, high_seconds] = std::minmax(seconds, other.seconds);
    const bool is_floor =
        high_seconds < time_tolerance * fastest_seconds && high_factor > telling_difference * low_factor;
    return {is_floor ? std::numeric_limits<double>::infinity() : low_factor, low_seconds};
}

void MixRecord::observe(DeviceSet mix, double modelled_seconds, double seconds) {
    const Excess shown{seconds / modelled_seconds, seconds};
    const auto entry = std::ranges::find(entries_, mix, &Entry::mix);
    if (entry == entries_.end()) return entries_.push_back({mix, shown, seconds, std::min(shown.factor, 1.0)});

    const Excess before = std::exchange(entry->latest, shown);
    const double factor = std::min(before.factor, shown.factor);
    entry->factor = factor < notable_excess ? factor : 1;

    entry->fastest_seconds = std::min(entry->fastest_seconds, seconds);
    const Excess both = shown.confirmed_by(before, entry->fastest_seconds);
    std::erase_if(entry->confirmed, [&](const Excess& other) {
        const bool is_implied = other.factor <= both.factor && other.seconds <= both.seconds;
        return is_implied || other.least_seconds(modelled_seconds) > time_tolerance * seconds;
    });
    if (entry->confirmed.size() == max_excesses) entry->confirmed.erase(entry->confirmed.begin());
    entry->confirmed.push_back(both);
}

std::optional<double> MixRecord::least_seconds(DeviceSet mix, double modelled_seconds) const {
    const auto entry = std::ranges::find(entries_, mix, &Entry::mix);
    if (entry == entries_.end()) return std::nullopt;
    double least = entry->factor * modelled_seconds;
    for (const Excess& excess : entry->confirmed) least = std::max(least, excess.least_seconds(modelled_seconds));
    return least;
}

}  // namespace tandem::detail
