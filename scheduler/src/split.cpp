// How a split is laid out. rebalancing.cpp has how its chunks are sized as it runs.

#include <tandem/queues/error.hpp>
#include <tandem/scheduler/split.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tandem::detail {
namespace {

/// A dispatch that should be over sooner is left as it was planned.
constexpr double least_reviewed_seconds = 100e-6;
/// The same for one that the CPU has alone, where a review seldom changes anything, and holds its threads up by 20 us.
constexpr double least_reviewed_seconds_alone = 1e-3;

std::optional<double> expected_compute(const Candidate& candidate, bool alone) {
    return (alone && candidate.alone_seconds) || !candidate.shared_seconds ? candidate.alone_seconds
                                                                           : candidate.shared_seconds;
}

}  // namespace

void Split::begin(const Work& work, Situation situation, const Policy& policy, double now,
                  std::span<const Operation> operations) {
    work_ = work;
    granules_ = divide_up(work.slices, work.granule);
    start_time_ = now;
    started_cold_ = false;
    follows_break_ = situation.seconds_since_split > 0;
    can_be_cut_ = situation.divisible;
    situation.divisible &= granules_ >= std::ssize(situation.candidates);
    rebalances_ = policy.rebalances() && situation.divisible && situation.candidates.size() > 1;
    weigh(situation, policy);

    parts_.clear();
    for (const Candidate& candidate : situation.candidates) parts_.push_back({.candidate = candidate});
    for (std::size_t slot = 0; slot < operations.size(); ++slot) parts_[slot].operation = operations[slot];
    in_place_ = std::ranges::any_of(situation.candidates, [](const Candidate& one) { return one.previous_share > 0; });
    lay_out_homes();

    planned_seconds_ = 0;
    bool all_measured = true;
    for (Part& part : parts_) {
        // From here on the part has one estimate, which suits the plan.
        part.candidate.shared_seconds = expected_compute(part.candidate, part.planned == granules_);
        const double compute = part.candidate.shared_seconds.value_or(0);
        const double share = part.planned > 0 ? share_of(part.planned) : 1;
        const Index overlapping = divide_up(granules_in(share), part.candidate.chunks_for(share, compute));
        const bool overlaps = overlapping < granules_in(share);
        part.largest = std::min(overlaps ? overlapping : granules_, granules_in(part.candidate.largest_chunk_share));
        if (!can_be_cut_) part.largest = granules_;
        if (part.planned == 0) continue;
        planned_seconds_ = std::max(planned_seconds_, part.candidate.seconds_for(share, compute));
        all_measured &= part.candidate.shared_seconds.has_value();
    }
    // An accelerator that has everything has it for good.
    const bool can_change = !sole_slot_ || parts_[*sole_slot_].is_cpu();
    const bool is_long = planned_seconds_ >= (sole_slot_ ? least_reviewed_seconds_alone : least_reviewed_seconds);
    rebalances_ &= can_change && (!all_measured || is_long);
    needs_reviews_ =
        rebalances_ || std::ranges::any_of(operations, [](const Operation& one) { return one.pace != nullptr; });
    if (rebalances_) leave_the_rest_to_the_cpu();
}

void Split::begin_whole(Index slices, const Candidate& candidate, const char* reason) {
    work_ = {slices, slices};
    granules_ = 1;
    can_be_cut_ = rebalances_ = in_place_ = needs_reviews_ = follows_break_ = started_cold_ = false;
    sole_slot_ = 0;
    reason_ = reason;
    start_time_ = 0;
    planned_seconds_ = candidate.alone_seconds.value_or(0);
    parts_.clear();
    Part& part = parts_.emplace_back();
    part.candidate = candidate;
    part.planned = part.largest = part.home.last = 1;
}

Index Split::granules_in(double share) const {
    return std::clamp<Index>(std::llround(std::min(share, 1.0) * static_cast<double>(granules_)), 1, granules_);
}

void Split::weigh(const Situation& situation, const Policy& policy) {
    const bool has_choice = situation.candidates.size() > 1;
    weights_.assign(situation.candidates.size(), has_choice ? 0 : 1);
    reason_ = has_choice ? policy.share(situation, weights_) : "only one device can run it";
    if (reason_ == nullptr) reason_ = "";

    const auto largest = std::ranges::max_element(weights_);
    const auto is_usable = [](double weight) { return weight >= 0 && std::isfinite(weight); };
    if (!(*largest > 0) || !std::ranges::all_of(weights_, is_usable)) {
        throw Error("the policy gave a weight that is negative or not finite, or none above 0");
    }
    const double scale = *largest;
    for (double& weight : weights_) weight = situation.divisible || &weight == &*largest ? weight / scale : 0;
}

void Split::lay_out_homes() {
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    Index takers_left = std::ranges::count_if(weights_, [](double weight) { return weight > 0; });
    sole_slot_.reset();
    double sum = 0;
    Index first = 0;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (weights_[slot] == 0) continue;
        sum += weights_[slot];
        // Every weight gets a granule, or a device that is to be measured might never be.
        --takers_left;
        const Index last =
            takers_left == 0 ? granules_ : std::clamp(granules_in(sum / total), first + 1, granules_ - takers_left);
        parts_[slot].home = {first, last};
        parts_[slot].planned = last - first;
        if (last - first == granules_) sole_slot_ = slot;
        first = last;
    }
}

// If the host has all the data, the CPU can hold the slices that are still in doubt at no cost, and never runs dry
// early.
void Split::leave_the_rest_to_the_cpu() {
    Part& cpu = parts_.front();
    const Candidate& host = cpu.candidate;
    const bool has_all_data = host.stream_seconds == 0 && (host.fetch_seconds == 0 || host.resident_share == 1);
    if (!cpu.is_cpu() || cpu.planned == 0 || in_place_ || !has_all_data) return;
    Index last = granules_;
    for (std::size_t slot = parts_.size() - 1; slot > 0; --slot) {
        Part& part = parts_[slot];
        const Index first_chunk = part.planned > 0 ? own_chunk(part, start_time_, nullptr) : 0;
        cpu.home.last += part.home.size() - first_chunk;
        part.home = {last - first_chunk, last};
        last -= first_chunk;
    }
}

bool Split::all_given() const {
    return std::ranges::all_of(parts_, [](const Part& part) { return part.home.empty(); });
}

Split::Result Split::result(std::size_t slot) const {
    const Part& part = parts_[slot];
    if (part.timed_granules == 0) return {share_of(part.done), std::nullopt};
    return {share_of(part.done),
            part.timed_seconds * part.operation.duty / part.timed_granules * static_cast<double>(granules_)};
}

}  // namespace tandem::detail
