#include <tandem/queues/error.hpp>
#include <tandem/scheduler/policy.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tandem {
namespace {

/// A split must promise to beat the best single device by this factor, since its estimates are not exact.
constexpr double least_gain = 1.1;

double variable_seconds(const Candidate& candidate) {
    return std::max(candidate.transfer_seconds + *candidate.compute_seconds, std::numeric_limits<double>::min());
}

double seconds_alone(const Candidate& candidate) {
    return candidate.overhead_seconds + variable_seconds(candidate);
}

/// Sets the shares with which all devices finish together, and returns when that is.
double level(std::span<const Candidate> candidates, std::span<double> weights) {
    double finish = std::numeric_limits<double>::infinity();
    // Each round drops the devices whose overhead alone would end after the others have finished.
    for (std::size_t round = 0; round < candidates.size(); ++round) {
        double rate = 0;
        double work = 1;
        for (const Candidate& candidate : candidates) {
            if (candidate.overhead_seconds >= finish) continue;
            rate += 1 / variable_seconds(candidate);
            work += candidate.overhead_seconds / variable_seconds(candidate);
        }
        if (rate > 0) finish = work / rate;
    }
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        weights[slot] = std::max(finish - candidates[slot].overhead_seconds, 0.0) / variable_seconds(candidates[slot]);
    }
    return finish;
}

class Adaptive final : public Policy {
public:
    void share(const Situation& situation, std::span<double> weights) const override {
        const std::span<const Candidate> candidates = situation.candidates;
        const auto untried = [](const Candidate& candidate) { return !candidate.compute_seconds; };
        if (const auto first = std::ranges::find_if(candidates, untried); first != candidates.end()) {
            // Running the dispatch is the measurement. Rebalancing limits what a slow device can cost.
            if (situation.divisible) std::ranges::fill(weights, 1);
            weights[first - candidates.begin()] = 1;
            return;
        }
        const auto best = std::ranges::min_element(candidates, {}, seconds_alone);
        if (situation.divisible && level(candidates, weights) * least_gain < seconds_alone(*best)) return;
        std::ranges::fill(weights, 0);
        weights[best - candidates.begin()] = 1;
    }

    bool rebalances() const override { return true; }
};

class FixedRatio final : public Policy {
public:
    explicit FixedRatio(std::vector<double> weights) : weights_(std::move(weights)) {}

    void share(const Situation& situation, std::span<double> weights) const override {
        std::ranges::transform(situation.candidates, weights.begin(), [&](const Candidate& candidate) {
            return static_cast<std::size_t>(candidate.device) < weights_.size() ? weights_[candidate.device] : 0;
        });
        if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
    }

    bool rebalances() const override { return false; }

private:
    std::vector<double> weights_;
};

}  // namespace

std::shared_ptr<const Policy> adaptive() {
    return std::make_shared<Adaptive>();
}

std::shared_ptr<const Policy> fixed_ratio(std::vector<double> weights) {
    if (!std::ranges::all_of(weights, [](double weight) { return weight >= 0 && std::isfinite(weight); })) {
        throw UsageError("the weights of a fixed ratio must be finite and not negative");
    }
    return std::make_shared<FixedRatio>(std::move(weights));
}

}  // namespace tandem
