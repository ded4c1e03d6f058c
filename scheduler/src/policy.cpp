#include <tandem/queues/error.hpp>
#include <tandem/scheduler/hardware.hpp>
#include <tandem/scheduler/policy.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <climits>
#include <cmath>

namespace tandem {
namespace {

/// Fetching, computing and returning a share: the longest of the three, and the sum of the others.
struct Steps {
    double longest;
    double others;
};

Steps steps_of(const Candidate& candidate, double share, double compute_seconds) {
    const int kernels = share == 1 ? candidate.kernels_per_pass : 1;
    const double kept = kernels > 1 ? 0 : std::min(share, candidate.fitting_share);
    const double passing = (share - kept) / kernels;
    const double fetch = candidate.stream_seconds * kept +
                         candidate.fetch_seconds * std::max(kept - candidate.resident_share, 0.0) +
                         candidate.passing_fetch_seconds * passing;
    const double compute = compute_seconds * std::max(share, candidate.saturating_share);
    const double back = candidate.return_seconds * kept + candidate.passing_return_seconds * passing;
    const double longest = std::max({fetch, compute, back});
    return {longest, std::max(fetch + compute + back - longest, 0.0)};
}

class FixedRatio final : public Policy {
public:
    explicit FixedRatio(std::vector<double> weights) : weights_(std::move(weights)) {}

    const char* share(const Situation& situation, std::span<double> weights) const override {
        std::ranges::transform(situation.candidates, weights.begin(), [&](const Candidate& candidate) {
            return static_cast<std::size_t>(candidate.device) < weights_.size() ? weights_[candidate.device] : 0;
        });
        if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
        return "a fixed ratio was asked for";
    }

    bool rebalances() const override { return false; }

private:
    std::vector<double> weights_;
};

class OneDevice final : public Policy {
public:
    explicit OneDevice(DeviceId device) : device_(device) {}

    const char* share(const Situation& situation, std::span<double> weights) const override {
        const auto found = std::ranges::find(situation.candidates, device_, &Candidate::device);
        const bool can_run = found != situation.candidates.end();
        weights[can_run ? found - situation.candidates.begin() : 0] = 1;
        return can_run ? "one device was asked for" : "the device that was asked for cannot run it";
    }

    bool rebalances() const override { return false; }

private:
    DeviceId device_;
};

}  // namespace

int Candidate::chunks_for(double share, double compute_seconds) const {
    if (kind == DeviceKind::cpu) return 1;
    // With n chunks, all but 1/n of the shorter steps hides behind the longest.
    const Steps steps = steps_of(*this, share, compute_seconds);
    const double best = std::sqrt(steps.others / detail::hardware::launch_seconds);
    const double most = std::max<double>(steps.longest / detail::tuning::chunk_seconds, detail::tuning::most_chunks);
    return static_cast<int>(std::clamp(saturating_share > 0 ? std::min(best, share / saturating_share) : best, 1.0,
                                       std::min<double>(most, INT_MAX)));
}

double Candidate::seconds_for(double share, double compute_seconds) const {
    const Steps steps = steps_of(*this, share, compute_seconds);
    return wait_seconds + overhead_seconds + steps.longest + steps.others / chunks_for(share, compute_seconds);
}

double Candidate::fetch_seconds_for(double share) const {
    return fixed_fetch_seconds + stream_seconds * share + fetch_seconds * std::max(share - resident_share, 0.0);
}

std::shared_ptr<const Policy> fixed_ratio(std::vector<double> weights) {
    if (!std::ranges::all_of(weights, [](double weight) { return weight >= 0 && std::isfinite(weight); })) {
        throw UsageError("the weights of a fixed ratio must be finite and not negative");
    }
    return std::make_shared<FixedRatio>(std::move(weights));
}

std::shared_ptr<const Policy> one_device(DeviceId device) {
    return std::make_shared<OneDevice>(device);
}

}  // namespace tandem
