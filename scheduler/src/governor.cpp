#include <tandem/queues/error.hpp>
#include <tandem/scheduler/governor.hpp>

#include "power_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tandem::detail {

void validate(const Objective& objective) {
    const double watts = objective.budget_watts.value_or(1);
    if (!(watts > 0 && std::isfinite(watts))) throw UsageError("a power budget must be a number of watts above 0");
}

void Governor::add_device(const DeviceInfo& device) {
    devices_.resize(device.id + 1);
    devices_[device.id].units = device.compute_units;
    model_.assume(device.id, hardware::draw_of(device), false);
}

void Governor::note_clock(DeviceId device, double clock, double now) {
    Device& one = devices_[device];
    one.cycles = one.cycles_at(now);
    one.change_time = now;
    one.clock = clock;
    model_.set_clock(device, clock, now);
}

void Governor::note_energy(DeviceSet devices, double counter_joules, double now) {
    model_.observe(devices, counter_joules, now);
    for (Budget& budget : budgets_) set_paces(budget, now);
}

void Governor::end_chunk(DeviceId device, double seconds, double now) {
    model_.end_chunk(device, seconds, now);
    for (Budget& budget : budgets_) set_paces(budget, now);
}

Governor::Budget& Governor::budget_for(double watts, DeviceSet devices, double now) {
    const auto is_same = [&](const Budget& budget) { return budget.watts == watts && budget.devices == devices; };
    const auto found = std::ranges::find_if(budgets_, is_same);
    return found != budgets_.end() ? *found
                                   : budgets_.emplace_back(Budget{watts, devices, now, model_.joules(devices, now)});
}

/// Brings the account up to date, and returns what may be drawn above idle for now.
double Governor::spare_watts(Budget& budget, double now) {
    const double joules = model_.joules(budget.devices, now);
    const double saved =
        budget.watts * (now - std::exchange(budget.time, now)) - (joules - std::exchange(budget.joules, joules));
    const double horizon_joules = budget.watts * tuning::memory_seconds;
    budget.credit_joules = std::clamp(budget.credit_joules + saved, -horizon_joules, horizon_joules / tuning::patience);
    return budget.watts + budget.credit_joules / tuning::memory_seconds - model_.idle_watts(budget.devices);
}

void Governor::set_paces(Budget& budget, double now) {
    double watts = 0;
    for (DeviceId device = 0; device < std::ssize(budget.uses); ++device) {
        const Budget::Use& use = budget.uses[device];
        watts += use.duty * model_.working_watts(device, {devices_[device].clock, use.setting.units});
    }
    const double scale = spare_watts(budget, now) / std::max(watts, 1e-9);
    for (Budget::Use& use : budget.uses) {
        if (use.duty > 0) use.pace.set_duty(std::clamp(use.duty * scale, tuning::least_share, 1.0), now);
    }
}

Choice Governor::plan(const Dispatch& dispatch, std::vector<double>& weights, double now, Split& split) {
    const Objective& objective = dispatch.objective;
    const std::size_t slots = dispatch.candidates.size();
    if (!dispatch.terms.rebalances) split.begin(dispatch.terms, dispatch.candidates, weights, now);
    weights.clear();
    for (std::size_t slot = 0; slot < slots && !dispatch.terms.rebalances; ++slot)
        weights.push_back(split.planned_share(slot));
    Budget* budget = objective.budget_watts
                         ? &budget_for(*objective.budget_watts, objective.budget_devices & dispatch.counted, now)
                         : nullptr;
    // Credit and debt are for the paces to settle. Settings that followed them would only swing back.
    const double watts = budget != nullptr ? budget->watts - model_.idle_watts(budget->devices) : 0;
    const Search::Plan plan = Search{*this, dispatch, watts, weights}.best();

    if (budget != nullptr) {
        budget->uses.resize(devices_.size());
        for (Budget::Use& use : budget->uses) use.duty = 0;
    }
    const bool all_measured =
        std::ranges::all_of(plan.parts, [](const Search::Part& part) { return part.use == 0 || part.compute_seconds; });
    std::vector<Operation> operations;
    for (std::size_t slot = 0; slot < slots; ++slot) {
        const Search::Part& part = plan.parts[slot];
        Candidate& candidate = dispatch.candidates[slot];
        if (weights.size() == slot) weights.push_back(part.use * (all_measured ? part.rate : 1));
        Operation& operation = operations.emplace_back(
            Operation{.setting = part.setting,
                      .duty = part.use > 0 ? 1.0 : 0.0,
                      .computing_part = part.compute_seconds ? *part.compute_seconds * part.rate : 1,
                      .cycles = devices_[candidate.device].cycles_at(now)});
        if (budget != nullptr && budget->devices.contains(candidate.device) && part.use > 0) {
            Budget::Use& use = budget->uses[candidate.device];
            use.setting = part.setting;
            use.duty = part.use * operation.computing_part;
            operation.duty = part.use < 1 ? use.duty : 1;
            operation.pace = &use.pace;
        }
        candidate.measurements = part.compute_seconds && part.use > 0 ? 1 : 0;
        if (candidate.measurements > 0)
            candidate.shared_seconds = candidate.alone_seconds = *part.compute_seconds / operation.duty;
    }
    if (budget != nullptr) set_paces(*budget, now);
    split.begin(dispatch.terms, dispatch.candidates, weights, now, operations);
    return {plan.reason, plan.seconds, plan.price_seconds};
}

double Governor::mean_clock(const Split& split, std::size_t slot, double now) const {
    const Device& device = devices_[split.candidate(slot).device];
    const double seconds = now - split.start_time();
    return device.change_time > split.start_time() ? (device.cycles_at(now) - split.operation(slot).cycles) / seconds
                                                   : device.clock;
}

// Hardware lowers a clock no further than it must, so one of the lowered clocks was too high a level further up.
void Governor::note_throttling(Experience& experience, const Split& split, double now) const {
    if (now - split.start_time() < tuning::reading_seconds) return;  // A knob may not have been turned yet.
    std::vector<std::pair<DeviceId, Setting>> settings;
    std::pair<std::size_t, Setting> raised;
    double most_added_watts = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const DeviceId device = split.candidate(slot).device;
        const Setting asked = split.operation(slot).setting;
        const Setting got{mean_clock(split, slot, now), asked.units};
        if (split.result(slot).share == 0) continue;
        settings.emplace_back(device, got);
        if (devices_[device].levels.empty() || got.clock * tuning::tie_factor > asked.clock) continue;
        const auto level = std::ranges::lower_bound(devices_[device].levels, got.clock * tuning::tie_factor);
        const Setting next{level != devices_[device].levels.end() ? *level : asked.clock, asked.units};
        const double added_watts = model_.working_watts(device, next) - model_.working_watts(device, got);
        if (added_watts > most_added_watts) raised = {settings.size() - 1, next};
        most_added_watts = std::max(most_added_watts, added_watts);
    }
    if (most_added_watts == 0) return;
    settings[raised.first].second = raised.second;
    experience.refused_settings = std::move(settings);
}

/// Sets a run beside one whose devices, at the rates of the model, would have ended together.
void Governor::note_mix(const CostModel::Subject& subject, const Split& split, double now) const {
    const Roofline& roofline = subject.experience->roofline;
    DeviceSet mix;
    double rate = 0;
    double paced_rate = 0;
    bool is_paced = false;
    double work = 1;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        if (split.planned_share(slot) == 0) continue;
        if (candidate.measurements == 0 || roofline.measurements(candidate.device) == 0) return;
        const Operation& operation = split.operation(slot);
        const Setting setting{mean_clock(split, slot, now), operation.setting.units};
        const double compute_seconds = subject.work / roofline.rate(candidate.device, setting);
        const double own = rate_with_transfers(candidate, compute_seconds);
        mix.insert(candidate.device);
        rate += own;
        paced_rate += std::min(own, operation.duty / compute_seconds);
        is_paced |= operation.duty < 1;
        work += own * (candidate.wait_seconds + candidate.overhead_seconds);
    }
    const double seconds = now - split.start_time();
    if (is_paced && seconds < tuning::tie_factor * work / paced_rate) return;
    subject.experience->mixes.observe(mix, work / rate / subject.work, seconds / subject.work);
}

void Governor::note_end(const CostModel::Subject& subject, const Split& split, DeviceSet sharing_memory,
                        double now) const {
    std::vector<Roofline::Sample> samples;
    double longest = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const auto [share, compute_seconds] = split.result(slot);
        if (!(compute_seconds > 0.0)) continue;
        const DeviceId device = split.candidate(slot).device;
        const Setting setting{mean_clock(split, slot, now), split.operation(slot).setting.units};
        samples.push_back({device, setting, subject.work / *compute_seconds, share * *compute_seconds,
                           sharing_memory.contains(device)});
        longest = std::max(longest, share * *compute_seconds);
    }
    for (Roofline::Sample& sample : samples) sample.duty /= std::max(longest, now - split.start_time());
    subject.experience->roofline.observe(std::move(samples));
    note_mix(subject, split, now);
    note_throttling(*subject.experience, split, now);
}

}  // namespace tandem::detail
