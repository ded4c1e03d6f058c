#include <tandem/scheduler/policy.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace tandem {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// The least share of a device that is being measured.
constexpr double probe_share = 1.0 / 16;
/// A smaller share is within the noise of the others.
constexpr double least_share = 0.01;
/// A split must promise this much over the best single device, which is the safer choice.
constexpr double least_gain = 1.03;
/// Moving a boundary costs transfers that the estimates only guess, so it too must promise a gain.
constexpr double least_gain_of_moving = 1.05;
/// A device may be this much faster alone than beside others, so it is tried alone if that would make it the best.
/// Only in the first few runs: later trials must keep to their budget.
constexpr double optimism = 0.8;
constexpr double optimistic_runs = 3;
/// A first measurement is repeated unless it was this much worse than the best, and too long to blame on a cold start.
constexpr double hopeless_factor = 10;
constexpr double cold_start_seconds = 1e-3;
/// The part of the time that trying each other choice again may cost, and the fewest runs between two such tries.
constexpr double trial_budget = 0.01;
constexpr double least_runs_between_trials = 20;
constexpr int levelling_rounds = 4;

using Candidates = std::span<const Candidate>;
using Shares = std::array<double, DeviceSet::capacity>;

std::optional<double> shared_compute(const Candidate& candidate) {
    return candidate.shared_seconds ? candidate.shared_seconds : candidate.alone_seconds;
}

double seconds_alone(const Candidate& candidate) {
    if (candidate.alone_seconds) return candidate.seconds_for(1, *candidate.alone_seconds);
    if (!candidate.shared_seconds) return never;
    const bool is_new = candidate.seconds_since_alone < optimistic_runs * *candidate.shared_seconds;
    return candidate.seconds_for(1, (is_new ? optimism : 1) * *candidate.shared_seconds);
}

/// A trial leaves data in the wrong place, so its fetches count in full, and twice.
double moving_seconds(const Candidate& one) {
    return 2 * one.reuse * (one.overhead_seconds + one.stream_seconds + one.fetch_seconds * (1 - one.resident_share));
}

double seconds_together(Candidates candidates, std::span<const double> shares) {
    double latest = 0;
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        if (shares[slot] == 0) continue;
        const std::optional<double> compute = shared_compute(candidates[slot]);
        latest = std::max(latest, compute ? candidates[slot].seconds_for(shares[slot], *compute) : never);
    }
    return latest;
}

/// Moves `shares` to where all devices would end together, if each kept the cost per share that it has at its present
/// one.
void level_once(Candidates candidates, std::span<double> shares) {
    const auto start_of = [&](std::size_t slot) {
        return candidates[slot].wait_seconds + candidates[slot].overhead_seconds;
    };
    double total_rate = 0;
    double work = 1;
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        if (shares[slot] == 0) continue;
        const double seconds = candidates[slot].seconds_for(shares[slot], *shared_compute(candidates[slot]));
        const double rate = shares[slot] / std::max(seconds - start_of(slot), 1e-12);
        total_rate += rate;
        work += start_of(slot) * rate;
        shares[slot] = rate;
    }
    double total = 0;
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        shares[slot] *= work / total_rate - start_of(slot);
        if (shares[slot] < least_share) shares[slot] = 0;
        total += shares[slot];
    }
    for (double& share : shares) share /= total;
}

/// Sets the shares with which the measured devices end soonest, and returns when that is.
double level(Candidates candidates, std::span<double> best) {
    const auto measured = [](const Candidate& candidate) { return shared_compute(candidate).has_value(); };
    const auto count = static_cast<double>(std::ranges::count_if(candidates, measured));
    Shares storage;
    const std::span shares{storage.data(), candidates.size()};
    std::ranges::transform(candidates, shares.begin(),
                           [&](const Candidate& one) { return measured(one) ? 1 / count : 0; });
    double best_seconds = never;
    for (int round = 0; round < levelling_rounds; ++round) {
        level_once(candidates, shares);
        const double seconds = seconds_together(candidates, shares);
        if (seconds >= best_seconds) continue;
        best_seconds = seconds;
        std::ranges::copy(shares, best.begin());
    }
    return best_seconds;
}

bool is_split(std::span<const double> shares) {
    return std::ranges::count_if(shares, [](double share) { return share > 0; }) > 1;
}

void choose_alone(std::span<double> weights, std::size_t slot) {
    std::ranges::fill(weights, 0);
    weights[slot] = 1;
}

/// One decision. Running a dispatch is the only measurement that there is.
class Decision {
public:
    Decision(const Situation& situation, std::span<double> weights)
        : situation_(situation),
          candidates_(situation.candidates),
          weights_(weights),
          best_slot_(std::ranges::min_element(candidates_, {}, seconds_alone) - candidates_.begin()),
          best_seconds_(seconds_alone(candidates_[best_slot_])) {}

    const char* make() {
        if (const char* reason = measure()) return reason;
        const char* reason = nullptr;
        const double split_seconds = plan_split(reason);
        const bool splits = split_seconds * least_gain < best_seconds_;
        if (const char* trial = try_again(splits, splits ? split_seconds : best_seconds_)) return trial;
        if (splits) return reason;
        choose_alone(weights_, best_slot_);
        return situation_.divisible ? "a split would not pay" : "it cannot be split, and ends first there";
    }

private:
    bool needs_measuring(const Candidate& candidate) const {
        if (candidate.on_trial || candidate.measurements >= 2) return false;
        if (candidate.measurements == 0 || situation_.divisible) return true;
        return seconds_alone(candidate) < std::max(hopeless_factor * best_seconds_, cold_start_seconds);
    }

    /// A short split says little of a device alone: its part was mostly latency, or it had the costly items.
    const char* measure_alone() {
        const auto is_cheap_to_try = [&](const Candidate& one) {
            return one.measurements == 2 && !one.alone_seconds &&
                   seconds_alone(one) < hopeless_factor * best_seconds_ &&
                   seconds_alone(one) + moving_seconds(one) < cold_start_seconds;
        };
        const auto found = std::ranges::find_if(candidates_, is_cheap_to_try);
        if (found == candidates_.end()) return nullptr;
        choose_alone(weights_, found - candidates_.begin());
        return "measuring the devices";
    }

    const char* measure() {
        const auto needed = [&](const Candidate& candidate) { return needs_measuring(candidate); };
        if (std::ranges::none_of(candidates_, needed)) return measure_alone();
        if (!situation_.divisible) {
            const auto urgency = [&](const Candidate& one) { return needed(one) ? one.measurements : 2; };
            choose_alone(weights_, std::ranges::min_element(candidates_, {}, urgency) - candidates_.begin());
        } else if (std::ranges::all_of(candidates_, &Candidate::measurements)) {
            split_with_all();
        } else {
            // Nothing is known, so the work starts where its data is. Rebalancing moves it from there.
            std::ranges::transform(candidates_, weights_.begin(), [](const Candidate& candidate) {
                const double present = candidate.fetch_seconds > 0 ? candidate.resident_share : 1;
                return candidate.on_trial ? 0 : std::max(candidate.stream_seconds > 0 ? 0 : present, probe_share);
            });
        }
        return "measuring the devices";
    }

    void split_with_all() {
        level(candidates_, weights_);
        for (double& weight : weights_) weight = std::max(weight, probe_share);
    }

    /// Leaves the best split in the weights, and returns its time.
    double plan_split(const char*& reason) {
        const auto could_help = [&](const Candidate& other) {
            const double least = other.wait_seconds + other.overhead_seconds + situation_.exchange_seconds;
            return &other != &candidates_[best_slot_] && shared_compute(other) && least * least_gain < best_seconds_;
        };
        if (!situation_.divisible || std::ranges::none_of(candidates_, could_help)) return never;
        double seconds = level(candidates_, weights_);
        reason = "a split ends first";

        Shares storage;
        const std::span previous{storage.data(), candidates_.size()};
        std::ranges::transform(candidates_, previous.begin(), &Candidate::previous_share);
        if (is_split(previous) && std::reduce(previous.begin(), previous.end()) > 1 - least_share) {
            if (const double kept = seconds_together(candidates_, previous); kept < seconds * least_gain_of_moving) {
                seconds = kept;
                std::ranges::copy(previous, weights_.begin());
                reason = "a split ends first, and its data is in place";
            }
        }
        return is_split(weights_) ? seconds * situation_.split_factor + situation_.exchange_seconds : never;
    }

    /// Devices change: another process leaves, a clock rises. Only a run shows that.
    const char* try_again(bool splits, double chosen_seconds) {
        const auto is_due = [&](double seconds_since, auto trial_seconds) {
            if (seconds_since < least_runs_between_trials * chosen_seconds) return false;
            return trial_budget * seconds_since >= trial_seconds() - chosen_seconds;
        };
        for (std::size_t slot = 0; slot < candidates_.size(); ++slot) {
            const Candidate& other = candidates_[slot];
            if (!splits && slot == best_slot_) continue;
            if (!is_due(other.seconds_since_alone, [&] { return seconds_alone(other) + moving_seconds(other); }))
                continue;
            choose_alone(weights_, slot);
            return "trying a device alone again";
        }
        const auto split_trial_seconds = [&] {
            double seconds = situation_.exchange_seconds + chosen_seconds * situation_.split_factor;
            for (const Candidate& one : candidates_)
                seconds += one.overhead_seconds * one.reuse + probe_share * (moving_seconds(one) + seconds_alone(one));
            // A small share can take far longer than its part of the whole, as when it keeps only one thread busy.
            return std::max(seconds, chosen_seconds + situation_.split_loss_seconds);
        };
        const bool can_split = situation_.divisible && std::ranges::all_of(candidates_, &Candidate::measurements);
        if (splits || !can_split || !is_due(situation_.seconds_since_split, split_trial_seconds)) return nullptr;
        split_with_all();
        return "trying a split again";
    }

    const Situation& situation_;
    Candidates candidates_;
    std::span<double> weights_;
    std::size_t best_slot_;
    double best_seconds_;
};

class Adaptive final : public Policy {
public:
    const char* share(const Situation& situation, std::span<double> weights) const override {
        return Decision{situation, weights}.make();
    }

    bool rebalances() const override { return true; }
};

}  // namespace

std::shared_ptr<const Policy> adaptive() {
    return std::make_shared<Adaptive>();
}

}  // namespace tandem
