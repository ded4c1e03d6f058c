#include <tandem/scheduler/choice.hpp>
#include <tandem/scheduler/estimate.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace tandem {
namespace detail {
namespace {

using Candidates = std::span<const Candidate>;

/// By slot.
class Shares {
public:
    explicit Shares(Candidates candidates) : size_(candidates.size()) {}
    std::span<double> get() { return {storage_.data(), size_}; }

private:
    std::array<double, DeviceSet::capacity> storage_;
    std::size_t size_;
};

double seconds_alone(const Candidate& candidate) {
    return candidate.seconds_for(1, candidate.alone_seconds.value_or(candidate.guessed_seconds));
}

double seconds_shared(const Candidate& candidate, double share) {
    return candidate.seconds_for(share, candidate.shared_seconds.value_or(candidate.guessed_seconds));
}

/// Scales a time of ending, but not the wait that no choice can change.
double scaled(const Situation& situation, double seconds, double factor) {
    return situation.common_wait_seconds + (seconds - situation.common_wait_seconds) * factor;
}

/// When a split must end to be worth it. One device is the safer choice, so it wins a tie, and its queue may well be
/// shorter than is thought.
double limit_for_split(const Situation& situation, const Candidate& alone) {
    return (seconds_alone(alone) - alone.wait_seconds) / tuning::tie_factor +
           scaled(situation, alone.wait_seconds, 1 / tuning::change_factor);
}

bool is_split(std::span<const double> shares) {
    return std::ranges::count_if(shares, [](double share) { return share > 0; }) > 1;
}

double seconds_together(const Situation& situation, std::span<const double> shares) {
    double latest = 0;
    for (std::size_t slot = 0; slot < shares.size(); ++slot) {
        if (shares[slot] > 0) latest = std::max(latest, seconds_shared(situation.candidates[slot], shares[slot]));
    }
    return is_split(shares) ? scaled(situation, latest, situation.split_factor) + situation.exchange_seconds : never;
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
        const double rate =
            shares[slot] / std::max(seconds_shared(candidates[slot], shares[slot]) - start_of(slot), 1e-12);
        total_rate += rate;
        work += start_of(slot) * rate;
        shares[slot] = rate;
    }
    double total = 0;
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        shares[slot] *= work / total_rate - start_of(slot);
        if (shares[slot] < tuning::least_share) shares[slot] = 0;
        total += shares[slot];
    }
    for (double& share : shares) share /= total;
}

/// Sets the shares of the split that ends first, and returns when, unless no split can end before `limit`.
double level(const Situation& situation, double limit, std::span<double> best) {
    const auto could_help = [&](const Candidate& one) {
        return one.wait_seconds + one.overhead_seconds + situation.exchange_seconds < limit;
    };
    if (!situation.divisible || std::ranges::count_if(situation.candidates, could_help) < 2) return never;
    Shares shares{situation.candidates};
    std::ranges::fill(shares.get(), 1 / static_cast<double>(best.size()));
    for (double best_seconds = never, before = never;; before = best_seconds) {
        level_once(situation.candidates, shares.get());
        if (const double seconds = seconds_together(situation, shares.get()); seconds < best_seconds) {
            best_seconds = seconds;
            std::ranges::copy(shares.get(), best.begin());
        }
        if (!(scaled(situation, best_seconds, 1 + tuning::least_share) < before)) return best_seconds;
    }
}

void give_all(std::span<double> weights, std::size_t slot) {
    std::ranges::fill(weights, 0);
    weights[slot] = 1;
}

/// What no later dispatch shares in after a trial: its fetches count in full, and again for the way back.
double moving_seconds(const Candidate& one, double share) {
    return (2 * one.reuse - 1) * one.fetch_seconds_for(share);
}

struct TrialTime {
    double running_seconds;
    double moving_seconds;
};

/// As `level`. But a device of which so much may be hoped that it would take all may well be a little slower, and a
/// split is the cheapest way to find out.
double hope_for_split(const Situation& hopeful, std::size_t chosen, double limit, std::span<double> shares) {
    const double levelled = level(hopeful, limit, shares);
    if (levelled != never || !hopeful.divisible) return levelled;
    give_all(shares, std::ranges::min_element(hopeful.candidates, {}, seconds_alone) - hopeful.candidates.begin());
    shares[chosen] = tuning::least_share;
    return seconds_together(hopeful, shares);
}

/// Sets the shares with which a split is tried, and returns what that is expected to take.
TrialTime try_split(Situation situation, double hoped_factor, std::span<const double> hoped, std::span<double> shares) {
    // The first splits pin and allocate, and a price that went by them would put the next off for long.
    situation.split_factor = hoped_factor;
    // A device takes what it is expected to manage, but at least enough to show its speed.
    if (level(situation, never, shares) == never) {
        give_all(shares,
                 std::ranges::min_element(situation.candidates, {}, seconds_alone) - situation.candidates.begin());
    }
    double moving = 0;
    for (std::size_t slot = 0; slot < shares.size(); ++slot) {
        if (hoped[slot] > 0) shares[slot] = std::max(shares[slot], tuning::least_share);
        moving += shares[slot] > 0 ? moving_seconds(situation.candidates[slot], shares[slot]) : 0;
    }
    return {seconds_together(situation, shares), moving};
}

class Adaptive final : public Policy {
public:
    const char* share(const Situation& situation, std::span<double> weights) const override {
        return choose(situation, weights).reason;
    }
    bool rebalances() const override { return true; }
};

}  // namespace

Choice choose(const Situation& situation, std::span<double> weights) {
    const Candidates candidates = situation.candidates;
    const auto best = std::ranges::min_element(candidates, {}, seconds_alone);
    const double limit = limit_for_split(situation, *best);
    Choice split{"a split ends first", level(situation, limit, weights)};
    if (split.best_seconds == never) std::ranges::fill(weights, 0);

    Shares previous{candidates};
    std::ranges::transform(candidates, previous.get().begin(), &Candidate::previous_share);
    if (std::reduce(previous.get().begin(), previous.get().end()) > 1 - tuning::least_share) {
        const double kept = seconds_together(situation, previous.get());
        if (kept < scaled(situation, split.best_seconds, tuning::tie_factor * tuning::tie_factor)) {
            split = {"a split ends first, and its data is in place", kept};
            std::ranges::copy(previous.get(), weights.begin());
        }
    }
    if (split.best_seconds < limit) return split;

    give_all(weights, best - candidates.begin());
    return {best->measurements == 0 ? "the hardware's rates say that it ends first there"
            : situation.divisible   ? "a split would not pay"
                                    : "it cannot be split, and ends first there",
            seconds_alone(*best)};
}

void consider_trial(const Situation& situation, const Situation& hopeful, double budget_seconds,
                    std::span<double> weights, Choice& choice) {
    double limit = scaled(situation, choice.best_seconds, 1 / tuning::tie_factor);
    const bool splits = is_split(weights);
    const std::size_t chosen = std::ranges::max_element(weights) - weights.begin();
    // A first run says little, so what was chosen gets its second before anything is tried against it.
    if (situation.candidates[chosen].measurements < 2 && !splits) return;
    const auto take = [&](const char* reason, double hoped_seconds, TrialTime expected) {
        const double slower = expected.running_seconds - choice.best_seconds;
        const double price = std::max(slower + expected.moving_seconds, 0.0);
        if (price > budget_seconds) return false;
        choice = {reason, choice.best_seconds, price, std::max(slower, 0.0)};
        limit = hoped_seconds;
        return true;
    };
    for (std::size_t slot = 0; slot < weights.size(); ++slot) {
        const Candidate& one = situation.candidates[slot];
        const double hoped = seconds_alone(hopeful.candidates[slot]);
        if ((splits || slot != chosen) && hoped < limit &&
            take("a trial of one device", hoped, {seconds_alone(one), moving_seconds(one, 1)}))
            give_all(weights, slot);
    }
    if (splits || choice.price_seconds) return;
    limit = limit_for_split(situation, situation.candidates[chosen]);
    Shares hoped_shares{situation.candidates};
    Shares shares{situation.candidates};
    const double hoped = hope_for_split(hopeful, chosen, limit, hoped_shares.get());
    if (hoped < limit &&
        take("a trial of a split", hoped, try_split(situation, hopeful.split_factor, hoped_shares.get(), shares.get())))
        std::ranges::copy(shares.get(), weights.begin());
}

bool is_adaptive(const Policy& policy) {
    return typeid(policy) == typeid(Adaptive);
}

}  // namespace detail

std::shared_ptr<const Policy> adaptive() {
    return std::make_shared<detail::Adaptive>();
}

}  // namespace tandem
