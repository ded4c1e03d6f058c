// What is decided for a dispatch, and learnt from it. assessment.cpp has what each device would cost.

#include <tandem/queues/error.hpp>
#include <tandem/scheduler/scheduler.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

bool has_changed(double ratio) {
    return std::max(ratio, 1 / ratio) > tuning::change_factor;
}

/// A device whose speed has changed in one way of running is no longer what it was in the `other`.
void add_sample(double sample, double time, bool is_cold, Estimate& estimate, Estimate& other) {
    const std::optional<double> before = estimate.is_settled() ? estimate.value() : std::nullopt;
    estimate.add(sample, time, is_cold);
    const double ratio = before ? estimate.value().value_or(sample) / *before : 1;
    if (has_changed(ratio)) other = {};
}

/// What a split would have taken had its devices, at the speeds that they showed, all ended together. Nothing if the
/// run says little about later ones.
std::optional<double> perfect_seconds(const Split& split) {
    double rate = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const auto [share, compute_seconds] = split.result(slot);
        if (share == 0) continue;
        const Candidate& candidate = split.candidate(slot);
        if (!compute_seconds || candidate.measurements == 0 || candidate.wait_seconds > 0) return std::nullopt;
        // The plan was wrong, and not the idea of splitting.
        if (has_changed(*compute_seconds / candidate.shared_seconds.value_or(0))) return std::nullopt;
        // The plan did not allow for the part of its copies that it put down to later dispatches.
        const double unplanned_seconds = (candidate.reuse - 1) * candidate.fetch_seconds_for(share);
        rate += share / (candidate.seconds_for(share, *compute_seconds) + unplanned_seconds);
    }
    return 1 / rate;
}

void learn_split_factor(const Plan& plan, double seconds) {
    Experience& experience = *plan.subject.experience;
    if (plan.is_cold) experience.shortfall = {};
    const std::optional<double> perfect = plan.split.sole_slot() ? std::nullopt : perfect_seconds(plan.split);
    const std::optional<double> factor = perfect ? experience.shortfall.note_run(seconds, *perfect) : std::nullopt;
    if (!factor) return;
    // A cold run is an upper bound, so one that does far better than was expected needs no second.
    if (plan.is_cold && *factor * tuning::change_factor < experience.split_factor.value()) experience.split_factor = {};
    experience.split_factor.add(*factor, experience.seconds, plan.is_cold);
}

/// The situation if all went as well as may be hoped.
Situation hopeful_situation(Plan& plan) {
    const Experience& experience = *plan.subject.experience;
    const double runs_ahead = std::max(tuning::patience * experience.seconds / plan.choice.best_seconds, 1.0);
    for (std::size_t slot = 0; slot < plan.hopes.size(); ++slot) {
        const Candidate& known = plan.candidates[slot];
        Candidate hope = known;
        hope.alone_seconds = plan.hopes[slot].alone_seconds;
        hope.shared_seconds = plan.hopes[slot].shared_seconds;
        // What has been chosen is measured all the time, and others beside it will make it no faster than it is.
        if (plan.weights[slot] == 1)
            hope.shared_seconds = std::max(hope.shared_seconds, std::min(known.alone_seconds, known.shared_seconds));
        if (hope.kind == DeviceKind::gpu && hope.measurements == 0)
            hope.overhead_seconds += hardware::first_launch_seconds / runs_ahead;
        plan.hopes[slot] = hope;
    }
    const double factor = experience.split_factor.value() ? experience.split_factor.hope(experience.seconds) : 1;
    Situation situation = plan.situation;
    situation.candidates = plan.hopes;
    situation.split_factor = std::clamp(factor, 1.0, std::max(situation.split_factor, 1.0));
    return situation;
}

/// As a policy is promised it, with the guesses apart from what was measured. The copies take the room of the hopes,
/// which only the adaptive policy has a use for.
Situation without_guesses(Plan& plan) {
    plan.hopes = plan.candidates;
    for (Candidate& candidate : plan.hopes) {
        if (candidate.measurements > 0) continue;
        candidate.guessed_seconds = candidate.alone_seconds.value_or(0);
        candidate.alone_seconds = candidate.shared_seconds = std::nullopt;
    }
    Situation situation = plan.situation;
    situation.candidates = plan.hopes;
    return situation;
}

}  // namespace

void Plan::give_all(Index slices, const Candidate& candidate, const char* reason, double advantage) {
    subject = {};
    choice = {reason};
    is_governed = is_cold = false;
    foresight.reset();
    advantage_seconds = advantage;
    split.begin_whole(slices, candidate);
}

void Scheduler::add_device(const DeviceInfo& info) {
    costs.add_device(info);
    governor.add_device(info);
}

void Scheduler::plan(const Facts& facts, const Policy& policy, double now, Plan& plan) {
    assess(facts, now, plan);
    ask(facts, policy, plan);
    decide(facts, now, plan);
}

void Scheduler::ask(const Facts& facts, const Policy& policy, Plan& plan) {
    std::vector<double>& weights = plan.weights;
    const bool has_choice = plan.candidates.size() > 1;
    weights.assign(plan.candidates.size(), has_choice ? 0 : 1);
    plan.choice = {facts.work.expects_devices ? "no other device had started" : "only one device can run it"};
    plan.rebalances = policy.rebalances();
    plan.may_try = has_choice && is_adaptive(policy);
    // An objective that weighs power takes the place of a policy that rebalances.
    if (!has_choice || (weighs_power(facts.objective) && plan.rebalances)) return;
    plan.choice = plan.may_try ? choose(plan.situation, weights) : Choice{policy.share(without_guesses(plan), weights)};
    if (plan.choice.reason == nullptr) plan.choice.reason = "";
    const auto is_usable = [](double weight) { return weight >= 0 && std::isfinite(weight); };
    if (!(std::ranges::max(weights) > 0) || !std::ranges::all_of(weights, is_usable))
        throw Error("the policy gave a weight that is negative or not finite, or none above 0");
}

void Scheduler::decide(const Facts& facts, double now, Plan& plan) {
    const Split::Terms terms{facts.work, plan.situation.divisible, facts.is_divisible, plan.rebalances};
    plan.is_governed = weighs_power(facts.objective);
    if (plan.is_governed) {
        plan.choice = governor.plan({facts.objective, facts.counted, plan.subject, terms, plan.candidates,
                                     plan.situation, facts.sharing_memory, trials.left_seconds(now)},
                                    plan.weights, now, plan.split);
        return;
    }
    if (plan.may_try && !plan.subject.experience->is_on_trial)
        consider_trial(plan.situation, hopeful_situation(plan), trials.left_seconds(now), plan.weights, plan.choice);
    plan.split.begin(terms, plan.candidates, plan.weights, now);
}

void Scheduler::admit(const Facts& facts, double now, Plan& plan) {
    Plan anew;
    assess(facts, now, anew);
    for (const Candidate& candidate : anew.candidates) {
        if (candidate.device > plan.split.candidate(plan.split.slots() - 1).device) plan.split.admit(candidate);
    }
}

void Scheduler::note_start(Plan& plan, double (*clock)()) {
    const Split& split = plan.split;
    Experience* const experience = plan.subject.experience;
    if (experience != nullptr) {
        const DeviceSet devices = split.planned_devices();
        plan.is_cold = std::exchange(experience->last_devices, devices) != devices;
        experience->is_on_trial |= plan.choice.price_seconds.has_value();
        trials.charge(plan.choice.price_seconds.value_or(0));
    }
    plan.booked_seconds.clear();
    double shares = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        const double share = split.planned_share(slot);
        if (experience != nullptr) {
            Experience::OnDevice& seen = costs.experience(plan.subject, candidate.device);
            seen.first_share = shares;
            seen.last_share = shares += share;
        }
        if (share == 0) continue;
        const double seconds =
            experience != nullptr
                ? candidate.seconds_for(share, candidate.shared_seconds.value_or(0)) - candidate.wait_seconds
                : split.planned_seconds();
        // A job that cannot use all of the CPU's threads leaves the others to the next.
        const DeviceCosts& device = costs.device(candidate.device);
        const bool leaves_threads = candidate.device == cpu_device && experience != nullptr;
        const double used = leaves_threads ? candidate.speed / device.clock / device.peaks.operations_per_second : 1;
        Load& load = loads_[candidate.device];
        const bool needs_clock = load.is_idle() && experience == nullptr && seconds > 0;
        load.add(seconds * used, needs_clock ? clock() : split.start_time());
        plan.booked_seconds.emplace_back(candidate.device, seconds * used);
    }
}

double Scheduler::note_end(const Plan& plan, bool has_failed, DeviceSet sharing_memory, double now) {
    const Split& split = plan.split;
    for (const auto& [device, booked] : plan.booked_seconds) loads_[device].remove(booked, now);
    if (plan.subject.kernel == nullptr) return 0;
    const double seconds = now - split.start_time();
    if (!has_failed)
        plan.is_governed ? governor.note_end(plan.subject, split, sharing_memory, now) : learn(plan, seconds);
    if (!plan.choice.price_seconds) return 0;
    plan.subject.experience->is_on_trial = false;
    const double lost_seconds =
        std::max(seconds - plan.choice.best_seconds, *plan.choice.price_seconds - plan.choice.refundable_seconds);
    trials.charge(lost_seconds - *plan.choice.price_seconds);
    return lost_seconds;
}

void Scheduler::learn(const Plan& plan, double seconds) const {
    const Split& split = plan.split;
    Experience& experience = *plan.subject.experience;
    double computed_seconds = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const auto [share, shown] = split.result(slot);
        computed_seconds =
            std::max(computed_seconds, share * shown.value_or(split.candidate(slot).shared_seconds.value_or(0)));
    }
    // With nothing to go by, a device may have been given a mere crumb.
    const bool was_blind = std::ranges::all_of(plan.candidates, [](const auto& one) { return one.measurements == 0; });
    experience.seconds += computed_seconds;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const auto [share, shown] = split.result(slot);
        if (!shown) continue;
        const Candidate& candidate = split.candidate(slot);
        const double counted = std::max(share, candidate.saturating_share);
        if (was_blind && is_too_small_to_scale(*shown * counted, 1 / counted)) continue;
        Experience::OnDevice& seen = costs.experience(plan.subject, candidate.device);
        add_sample(*shown * costs.device(candidate.device).clock / plan.subject.work, experience.seconds, plan.is_cold,
                   share == 1 ? seen.alone : seen.shared, share == 1 ? seen.shared : seen.alone);
    }
    learn_split_factor(plan, seconds);
}

Range Scheduler::likely_slices(const Facts& facts, DeviceId device) {
    KernelCosts& kernel = costs.kernel(facts.kernel, facts.name);
    Experience& experience = kernel.experiences[SizeClass::of(facts.items, facts.work_per_item, false)];
    const Experience::OnDevice& last = costs.experience({&kernel, &experience}, device);
    const auto slice_at = [&](double share) {
        return static_cast<Index>(share * static_cast<double>(facts.work.slices));
    };
    return Range{0, facts.work.slices}.intersection({slice_at(last.first_share), slice_at(last.last_share)});
}

double Scheduler::due_time(DeviceId end) const {
    double due = 0;
    for (const Load& load : std::span{loads_}.first(end).subspan(1)) {
        if (!load.is_idle() && (due == 0 || load.busy_until() < due)) due = load.busy_until();
    }
    return due;
}

}  // namespace tandem::detail
