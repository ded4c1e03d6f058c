// For given settings, energy and time are linear in the shares until another device becomes the last to end. So the
// best split for any goal has some devices that end together, and leaves the others out; a budget adds one device that
// is paced. Those are the most efficient ones, which leaves only the settings to search.

#include "power_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tandem::detail {
namespace {

/// Of two plans that are as good, this much prefers the one that draws less, and steady devices to a paced one.
constexpr double tie_breaker = tuning::least_share / tuning::patience;
/// The sensors need a whole period between two readings for a probe.
constexpr double probe_seconds = 3 * tuning::reading_seconds;

}  // namespace

double rate_with_transfers(const Candidate& candidate, double compute_seconds) {
    const double seconds =
        candidate.seconds_for(1, compute_seconds) - candidate.wait_seconds - candidate.overhead_seconds;
    return 1 / std::max(seconds, compute_seconds);
}

Governor::Search::Search(const Governor& governor, const Dispatch& dispatch, double spare_watts,
                         std::span<const double> shares)
    : governor_(governor),
      dispatch_(dispatch),
      roofline_(dispatch.subject.experience->roofline),
      spare_watts_(spare_watts),
      idle_watts_(governor.model_.idle_watts(dispatch.counted)),
      shares_(shares),
      parts_(dispatch.candidates.size()),
      order_(parts_.size()),
      best_{{}, never} {
    std::iota(order_.begin(), order_.end(), 0);
    for (const auto& [device, setting] : dispatch.subject.experience->refused_settings)
        peak_watts_ += governor.model_.working_watts(device, setting);
}

bool Governor::Search::is_in_budget(std::size_t slot) const {
    return dispatch_.objective.budget_watts && dispatch_.objective.budget_devices.contains(candidate(slot).device);
}

/// Only in a kernel's first runs, and in those after a trial, does a mix get the benefit of the doubt.
bool Governor::Search::is_exploring() const {
    return dispatch_.subject.experience->runs_since_trial < tuning::patience;
}

// A device that is busy with other work costs this dispatch time, but no energy.
double Governor::Search::start_seconds(std::size_t slot) const {
    const bool counts_wait = dispatch_.objective.goal == Objective::Goal::time && !dispatch_.situation.divisible;
    return candidate(slot).overhead_seconds + (counts_wait ? candidate(slot).wait_seconds : 0);
}

std::vector<Setting> Governor::Search::cpu_settings() const {
    if (candidate(0).device != cpu_device) return {accelerator_setting(0, 1)};
    const Device& cpu = governor_.devices_[cpu_device];
    const int counts = std::min(cpu.units, tuning::most_chunks);
    std::vector<Setting> settings;
    for (int count = 1; count <= counts; ++count) {
        const double units = static_cast<double>(divide_up(count * cpu.units, counts)) / cpu.units;
        if (cpu.levels.empty()) settings.push_back({cpu.clock, units});
        for (const double level : cpu.levels) settings.push_back({level, units});
    }
    return settings;
}

/// `height` is from 0, the lowest level, to 1.
Setting Governor::Search::accelerator_setting(std::size_t slot, double height) const {
    const Device& device = governor_.devices_[candidate(slot).device];
    if (device.levels.empty()) return {device.clock};
    return {device.levels[std::lround(height * static_cast<double>(device.levels.size() - 1))]};
}

void Governor::Search::set(std::size_t slot, Setting setting) {
    const Candidate& one = candidate(slot);
    Part& part = parts_[slot] = {setting};
    part.watts = governor_.model_.working_watts(one.device, setting);
    if (roofline_.measurements(one.device) == 0) return;
    part.compute_seconds = dispatch_.subject.work / roofline_.rate(one.device, setting);
    part.rate = rate_with_transfers(one, *part.compute_seconds);
    part.watts *= *part.compute_seconds * part.rate;
}

void Governor::Search::set_all(double cpu_cores, double height) {
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        Setting setting = accelerator_setting(slot, height);
        const double cores = governor_.devices_[cpu_device].units;
        if (candidate(slot).device == cpu_device) setting.units = std::ceil(cpu_cores * cores) / cores;
        set(slot, setting);
    }
}

/// Every device at its present setting, or one if the dispatch cannot be split, and all at the same pace.
Governor::Search::Plan Governor::Search::use_all(const char* reason) {
    const auto measurements = [&](std::size_t slot) { return roofline_.measurements(candidate(slot).device); };
    const std::size_t least_known = *std::ranges::min_element(order_, {}, measurements);
    double watts = 0;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        const bool is_used = shares_.empty() ? dispatch_.situation.divisible || slot == least_known : shares_[slot] > 0;
        parts_[slot].use = is_used ? 1 : 0;
        watts += is_used && is_in_budget(slot) ? parts_[slot].watts : 0;
    }
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (is_in_budget(slot) && watts > 0)
            parts_[slot].use *= std::clamp(spare_watts_ / watts, tuning::least_share, 1.0);
    }
    return {parts_, never, reason};
}

Governor::Search::Plan Governor::Search::best() {
    Experience& experience = *dispatch_.subject.experience;
    const auto is_unknown = [&](std::size_t slot) {
        return (shares_.empty() || shares_[slot] > 0) && roofline_.measurements(candidate(slot).device) < 2;
    };
    experience.runs_since_trial = std::min(experience.runs_since_trial + 1, tuning::patience);
    set_all(1, 1);
    if (std::ranges::any_of(order_, is_unknown)) return use_all("measuring the devices");

    try_settings();
    const auto is_held_back = [&](const Part& part) { return part.use < 1 || part.setting.speed() < 1; };
    const bool could_gain =
        dispatch_.objective.goal != Objective::Goal::time || std::ranges::any_of(best_.parts, is_held_back);
    const auto has_settings = [&](std::size_t slot) {
        const Device& device = governor_.devices_[candidate(slot).device];
        return device.levels.size() > 1 || (candidate(slot).device == cpu_device && device.units > 1);
    };
    const bool is_split = dispatch_.situation.divisible;
    if (is_split && could_gain && experience.probed_seconds < probe_seconds &&
        std::ranges::any_of(order_, has_settings)) {
        set_all(governor_.devices_[cpu_device].levels.empty() ? tuning::probe_height : 2 * tuning::probe_height,
                tuning::probe_height);
        Plan probe = use_all("trying lower speeds");
        double rate = 0;
        for (const Part& part : probe.parts) rate += part.rate * part.use;
        // However many runs the probe takes, some must be left in which the other mixes get their chance.
        if (experience.probed_seconds > 0) --experience.runs_since_trial;
        // Brief dispatches get few runs all the same, since each is worse than it could be.
        experience.probed_seconds += std::max(1 / rate, probe_seconds / tuning::most_chunks);
        return probe;
    }
    const bool leaves_some_out = std::ranges::any_of(best_.parts, [](const Part& part) { return part.use == 0; });
    // A trial may double the time of its run, and costs a chunk however brief that is.
    experience.seconds_since_trial += best_.seconds;
    const double price_seconds = best_.seconds + tuning::chunk_seconds;
    const bool is_trial_due =
        experience.seconds_since_trial >= tuning::memory_seconds && price_seconds <= dispatch_.budget_seconds;
    if (is_trial_due) {
        experience.seconds_since_trial = experience.runs_since_trial = 0;
        experience.refused_settings.clear();
        experience.mixes.clear();
        best_.price_seconds = price_seconds;
    }
    if (is_trial_due && is_split && shares_.empty() && leaves_some_out) {
        set_all(1, 1);
        return {use_all("").parts, never, "a trial of every device", best_.seconds, price_seconds};
    }
    // A device that is left out keeps its clock.
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (best_.parts[slot].use == 0) best_.parts[slot].setting = {governor_.devices_[candidate(slot).device].clock};
    }
    constexpr const char* reasons[] = {"it ends first within the budget", "it takes the least energy",
                                       "it has the least energy times delay"};
    best_.reason = reasons[static_cast<int>(dispatch_.objective.goal)];
    return best_;
}

void Governor::Search::try_settings() {
    std::size_t heights = 1;
    for (const Candidate& one : dispatch_.candidates) {
        if (one.device != cpu_device) heights = std::max(heights, governor_.devices_[one.device].levels.size());
    }
    const auto height_of = [&](std::size_t level) {
        return static_cast<double>(level) / std::max(static_cast<double>(heights - 1), 1.0);
    };
    const std::vector<Setting> of_cpu = cpu_settings();
    const std::size_t first_accelerator = candidate(0).device == cpu_device ? 1 : 0;
    const auto try_with_cpu = [&] {
        for (const Setting setting : of_cpu) {
            if (first_accelerator == 1) set(0, setting);
            shares_.empty() ? try_mixes() : try_fixed_shares();
        }
    };
    for (std::size_t level = 0; level < heights; ++level) {
        set_all(1, height_of(level));
        try_with_cpu();
        // On the way to the next level, one accelerator after another gets there.
        for (std::size_t slot = first_accelerator; slot + 1 < parts_.size() && level + 1 < heights; ++slot) {
            set(slot, accelerator_setting(slot, height_of(level + 1)));
            try_with_cpu();
        }
    }
}

void Governor::Search::try_mixes() {
    const auto fill = [&](std::size_t slot, double& spare_watts, double least) {
        Part& part = parts_[slot];
        part.use = is_in_budget(slot) ? std::clamp(spare_watts / part.watts, least, 1.0) : 1;
        if (is_in_budget(slot)) spare_watts -= part.use * part.watts;
    };
    for (const std::size_t alone : order_) {
        for (Part& part : parts_) part.use = 0;
        double spare_watts = spare_watts_;
        fill(alone, spare_watts, tuning::least_share);
        try_uses();
    }
    if (!dispatch_.situation.divisible) return;

    const auto efficiency = [&](std::size_t slot) {
        const bool is_free = dispatch_.objective.goal == Objective::Goal::time && !is_in_budget(slot);
        return is_free ? never : parts_[slot].rate / parts_[slot].watts;
    };
    std::ranges::sort(order_, std::greater{}, efficiency);
    for (Part& part : parts_) part.use = 0;
    double spare_watts = spare_watts_;
    double rate = 0;
    for (const std::size_t slot : order_) {
        Part& part = parts_[slot];
        double left_watts = spare_watts;
        fill(slot, left_watts, slot == order_.front() ? tuning::least_share : 0);
        if (part.use < tuning::least_share || part.use * part.rate < tuning::least_share * rate) {
            part.use = 0;
            continue;
        }
        spare_watts = left_watts;
        rate += part.use * part.rate;
        if (slot != order_.front()) try_uses();
    }
}

void Governor::Search::try_uses() {
    double shared_rate = 0;
    double watts = 0;
    DeviceSet used;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        const Part& part = parts_[slot];
        shared_rate += dispatch_.sharing_memory.contains(candidate(slot).device) ? part.rate * part.use : 0;
        watts += part.watts * part.use;
        if (part.use > 0) used.insert(candidate(slot).device);
    }
    const double crowding = std::max(shared_rate * dispatch_.subject.work / roofline_.shared_limit(), 1.0);
    double rate = 0;
    double unpaced_rate = 0;
    double work = 1;
    double latest_start = 0;
    std::size_t last_used = 0;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (parts_[slot].use == 0) continue;
        const bool is_crowded = dispatch_.sharing_memory.contains(candidate(slot).device);
        const double own = parts_[slot].rate * parts_[slot].use / (is_crowded ? crowding : 1);
        rate += own;
        unpaced_rate += own / parts_[slot].use;
        work += own * start_seconds(slot);
        latest_start = std::max(latest_start, start_seconds(slot));
        last_used = slot;
    }
    const bool is_alone = used == DeviceSet{*used.begin()};
    if (!is_alone && latest_start >= work / rate) return;
    const double untried = is_alone ? untried_factor_alone(last_used) : 1 + tuning::least_share;
    const double size = dispatch_.subject.work;
    const double modelled = work / unpaced_rate / size;
    const MixRecord& mixes = dispatch_.subject.experience->mixes;
    const std::optional<double> least = mixes.least_seconds(used, modelled);
    const double unpaced = size * (is_exploring() ? least.value_or(untried * modelled)
                                                  : mixes.likely_seconds(used, modelled) * (least ? 1 : untried));
    // Pauses hide what a mix loses, but do not make it faster than it is without them.
    const double paced = std::max(unpaced, work / rate) * (is_alone ? 1 : 1 + tie_breaker);
    const double seconds = rate < unpaced_rate ? paced : unpaced;
    keep_if_best(seconds + (is_alone ? 0 : dispatch_.situation.exchange_seconds), watts);
}

/// What the modelled time of the only device in use is multiplied with until it has run alone.
double Governor::Search::untried_factor_alone(std::size_t slot) const {
    const Part& part = parts_[slot];
    // A speed that it has never shown may meet a limit first, and alone it has no other device to make up for that.
    const double shown_seconds = dispatch_.subject.work / roofline_.best_rate(candidate(slot).device);
    if (!is_exploring()) return std::max(shown_seconds / part.compute_seconds.value_or(0), 1 + tuning::least_share);
    // Copies may overlap better than they are reckoned to, which only a run on that device alone can show.
    const bool awaits_copies = part.compute_seconds < 0.5 / part.rate;
    return awaits_copies ? 1 / tuning::promise_factor : 1 + tuning::least_share;
}

void Governor::Search::try_fixed_shares() {
    double seconds = 0;
    double joules[2] = {};  // Outside the budget, and in it.
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (shares_[slot] == 0) continue;
        const double own_seconds = shares_[slot] / parts_[slot].rate;
        seconds = std::max(seconds, start_seconds(slot) + own_seconds);
        joules[is_in_budget(slot) ? 1 : 0] += own_seconds * parts_[slot].watts;
    }
    if (joules[1] > 0)
        seconds = std::clamp(joules[1] / std::max(spare_watts_, 1e-9), seconds, seconds / tuning::least_share);
    for (std::size_t slot = 0; slot < parts_.size(); ++slot)
        parts_[slot].use = shares_[slot] > 0 ? std::min(shares_[slot] / parts_[slot].rate / seconds, 1.0) : 0;
    keep_if_best(seconds, (joules[0] + joules[1]) / seconds);
}

void Governor::Search::keep_if_best(double seconds, double working_watts) {
    const double watts = idle_watts_ + working_watts;
    double cost = seconds * (1 + tie_breaker * working_watts / watts);
    if (dispatch_.objective.goal == Objective::Goal::energy) cost = watts * seconds;
    if (dispatch_.objective.goal == Objective::Goal::energy_delay) cost = watts * seconds * seconds;
    double peak_watts = 0;
    for (std::size_t slot = 0; slot < parts_.size() && peak_watts_ > 0; ++slot)
        peak_watts +=
            parts_[slot].use > 0 ? governor_.model_.working_watts(candidate(slot).device, parts_[slot].setting) : 0;
    if (peak_watts > peak_watts_ * (1 - tuning::least_share)) cost *= tuning::change_factor;
    if (!(cost < best_.cost) && !best_.parts.empty()) return;
    best_.parts = parts_;
    best_.cost = cost;
    best_.seconds = seconds;
}

}  // namespace tandem::detail
