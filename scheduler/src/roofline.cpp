#include <tandem/scheduler/roofline.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace tandem::detail {
namespace {

/// A rate under this part of the expected one has met a limit.
constexpr double shortfall = 1 / tuning::tie_factor;

bool are_within(double factor, double one, double other) {
    return one <= other * factor && other <= one * factor;
}

}  // namespace

std::optional<double> Roofline::Run::shared_rate() const {
    if (std::ranges::count_if(samples, &Sample::shares_memory) < 2) return std::nullopt;
    double sum = 0;
    for (const Sample& sample : samples) sum += sample.shares_memory ? sample.rate * sample.duty : 0;
    return sum;
}

void Roofline::observe(std::vector<Sample> samples) {
    if (samples.empty()) return;
    Run run{std::move(samples)};
    const auto earlier = std::ranges::find_if(runs_, [&](const Run& other) {
        return std::ranges::equal(run.samples, other.samples, [](const Sample& one, const Sample& two) {
            return one.device == two.device && one.setting.units == two.setting.units &&
                   are_within(tuning::tie_factor, one.setting.clock, two.setting.clock);
        });
    });
    if (earlier == runs_.end()) {
        if (runs_.size() == tuning::patience) runs_.erase(runs_.begin());
    } else if (merge(run, *earlier)) {
        runs_.erase(earlier);
    } else if (std::exchange(earlier->was_contradicted, true)) {
        forget_devices_of(run);
    } else {
        return;
    }
    for (const Sample& sample : run.samples) {
        fits_.resize(std::max<std::size_t>(fits_.size(), sample.device + 1));
        fits_[sample.device].measurements = std::min(fits_[sample.device].measurements + 1, 2);
    }
    runs_.push_back(std::move(run));
    fit();
}

/// False if the two contradict each other.
bool Roofline::merge(Run& run, Run& earlier) const {
    const auto is_new = [&](const Sample& sample) { return measurements(sample.device) < 2; };
    if (std::ranges::any_of(run.samples, is_new)) return true;  // A first run is often slow.
    const auto agree = [](const Sample& one, const Sample& other) {
        return are_within(tuning::change_factor, one.rate, other.rate);
    };
    if (!std::ranges::equal(run.samples, earlier.samples, agree)) return false;
    for (std::size_t index = 0; index < run.samples.size(); ++index)
        run.samples[index].rate = (run.samples[index].rate + earlier.samples[index].rate) / 2;
    return true;
}

/// The others are not measured anew: brief kernels that overlap on one device contradict each other all the time.
void Roofline::forget_devices_of(const Run& run) {
    const auto has_changed = [&](const Sample& sample) {
        return std::ranges::count(run.samples, sample.device, &Sample::device) > 0;
    };
    for (Run& earlier : runs_) std::erase_if(earlier.samples, has_changed);
    std::erase_if(runs_, [](const Run& earlier) { return earlier.samples.empty(); });
}

void Roofline::fit() {
    for (Fit& fit : fits_) fit = {fit.measurements};
    for (const Run& run : runs_) {
        for (const Sample& sample : run.samples) {
            Fit& fit = fits_[sample.device];
            fit.rate_per_units = std::max(fit.rate_per_units, sample.rate / sample.setting.units);
            fit.rate_per_speed = std::max(fit.rate_per_speed, sample.rate / sample.setting.speed());
            fit.best_rate = std::max(fit.best_rate, sample.rate);
        }
    }
    find_limits();
    for (Fit& fit : fits_) {
        if (fit.best_rate == 0) fit.measurements = 0;
    }
}

void Roofline::find_limits() {
    const auto falls_short = [&](const Sample& sample) {
        return sample.rate < shortfall * fits_[sample.device].rate_per_speed * sample.setting.speed();
    };
    // A device that is slower than it has been, though no less speed was set, was held up by the others.
    double best_shared = 0;
    bool has_contention = false;
    for (const Run& run : runs_) {
        const std::optional<double> shared = run.shared_rate();
        best_shared = std::max(best_shared, shared.value_or(0));
        for (const Sample& sample : run.samples) {
            if (sample.shares_memory) best_shared = std::max(best_shared, sample.rate);
            has_contention |= shared && sample.shares_memory && falls_short(sample) &&
                              sample.rate < shortfall * fits_[sample.device].best_rate;
        }
    }
    const auto is_held_up = [&](const Sample& sample) { return sample.shares_memory && falls_short(sample); };
    has_contention |=
        std::ranges::any_of(runs_, [&](const Run& run) { return std::ranges::count_if(run.samples, is_held_up) > 1; });
    shared_limit_ = has_contention ? best_shared : unlimited;

    std::vector<bool> has_had_room(fits_.size());
    std::vector<bool> has_met_limit(fits_.size());
    for (const Run& run : runs_) {
        const bool is_full = run.shared_rate().value_or(0) >= shortfall * shared_limit_;
        for (const Sample& sample : run.samples) {
            Fit& fit = fits_[sample.device];
            const bool is_shared_limit = is_full && sample.shares_memory;
            if (!is_shared_limit) fit.was_always_crowded = false;
            if (falls_short(sample)) has_met_limit[sample.device] = true;
            if (falls_short(sample) && !is_shared_limit) fit.limit = fit.best_rate;
            // A few cores may have been held up by what each can get of the memory, and not by their clock.
            const double without_clock = std::min(fit.best_rate, fit.rate_per_units * sample.setting.units);
            if (sample.rate < shortfall * fit.best_rate && sample.rate >= shortfall * without_clock)
                fit.may_need_fewer = false;
            if (sample.rate < shortfall * without_clock && !is_shared_limit) has_had_room[sample.device] = true;
        }
    }
    for (std::size_t device = 0; device < fits_.size(); ++device) {
        fits_[device].may_need_less = has_met_limit[device] && !has_had_room[device];
    }
}

double Roofline::rate(DeviceId device, Setting setting) const {
    const Fit& fit = fits_[device];
    const double shown = fit.rate_per_speed * setting.speed();
    const double by_units = fit.rate_per_units * setting.units * (fit.may_need_fewer ? tuning::cold_factor : 1);
    const double hoped = fit.may_need_less ? std::min({tuning::cold_factor * shown, fit.best_rate, by_units}) : 0;
    return std::min(std::max(shown, hoped) * (fit.was_always_crowded ? tuning::change_factor : 1), fit.limit);
}

}  // namespace tandem::detail
