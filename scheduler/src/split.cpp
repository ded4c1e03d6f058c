// How a split is laid out. rebalancing.cpp has how its chunks are sized as it runs.

#include <tandem/scheduler/split.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {

void Split::begin(const Terms& terms, std::span<const Candidate> candidates, std::span<const double> weights,
                  double now, std::span<const Operation> operations) {
    work_ = terms.work;
    granules_ = divide_up(work_.slices, work_.granule);
    start_time_ = now;
    is_divisible_ = terms.is_divisible;
    can_be_cut_ = terms.can_be_cut;
    parts_.clear();
    for (const Candidate& candidate : candidates) parts_.push_back({.candidate = candidate});
    for (std::size_t slot = 0; slot < operations.size(); ++slot) parts_[slot].operation = operations[slot];
    in_place_ = std::ranges::any_of(candidates, [](const Candidate& one) { return one.previous_share > 0; });
    lay_out_homes(weights, is_divisible_);

    planned_seconds_ = 0;
    bool is_guess = false;
    for (Part& part : parts_) {
        // From here on the part has one estimate, which suits the plan.
        if (part.planned == granules_) part.candidate.shared_seconds = part.candidate.alone_seconds;
        size_chunks(part);
        if (part.planned == 0) continue;
        planned_seconds_ =
            std::max(planned_seconds_,
                     part.candidate.seconds_for(share_of(part.planned), part.candidate.shared_seconds.value_or(0)));
        is_guess |= part.is_guess();
    }
    // An accelerator that has everything has it for good. A review of the CPU alone seldom changes anything.
    const bool can_change = !sole_slot_ || parts_[*sole_slot_].is_cpu();
    const bool is_long = planned_seconds_ >= tuning::short_seconds * (sole_slot_ ? tuning::patience : 1);
    const bool is_worth_reviews = can_change && (is_guess || is_long);
    rebalances_ = terms.rebalances && (is_divisible_ || work_.can_hand_over) && granules_ > 1 && is_worth_reviews &&
                  (parts_.size() > 1 || work_.expects_devices);
    needs_reviews_ = rebalances_ || (work_.expects_devices && is_worth_reviews) ||
                     std::ranges::any_of(operations, [](const Operation& one) { return one.pace != nullptr; });
    if (rebalances_) leave_the_rest_to_the_cpu();
}

void Split::begin_whole(Index slices, const Candidate& candidate) {
    work_ = {slices, slices};
    granules_ = 1;
    is_divisible_ = can_be_cut_ = rebalances_ = in_place_ = needs_reviews_ = false;
    sole_slot_ = 0;
    start_time_ = 0;
    planned_seconds_ = candidate.alone_seconds.value_or(0);
    parts_.clear();
    Part& part = parts_.emplace_back();
    part.candidate = candidate;
    part.planned = part.largest = part.fitting = part.home.last = 1;
}

void Split::admit(const Candidate& candidate) {
    size_chunks(parts_.emplace_back(Part{.candidate = candidate, .is_new = true}));
}

void Split::pass_all(double share) {
    Part& part = parts_[sole_slot_.value_or(0)];
    part.candidate.fitting_share = 0;
    part.candidate.passing_share = share;
    part.fitting = 0;
    part.largest = granules_;
}

Index Split::granules_in(double share) const {
    return std::clamp<Index>(std::llround(std::min(share, 1.0) * static_cast<double>(granules_)), 1, granules_);
}

void Split::lay_out_homes(std::span<const double> weights, bool is_divisible) {
    const auto largest = std::ranges::max_element(weights);
    const auto weight_of = [&](const double& weight) {
        return is_divisible || &weight == &*largest ? weight / *largest : 0;
    };
    double total = 0;
    Index takers_left = 0;
    for (const double& weight : weights) {
        total += weight_of(weight);
        takers_left += weight_of(weight) > 0 ? 1 : 0;
    }
    sole_slot_.reset();
    double sum = 0;
    Index first = 0;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (weight_of(weights[slot]) == 0) continue;
        sum += weight_of(weights[slot]);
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

void Split::size_chunks(Part& part) const {
    const Candidate& candidate = part.candidate;
    part.largest = part.fitting = granules_;
    if (!can_be_cut_) return;
    part.fitting = static_cast<Index>(candidate.fitting_share * static_cast<double>(granules_));
    const double compute = candidate.shared_seconds.value_or(0);
    const double share = std::min(part.planned > 0 ? share_of(part.planned) : 1, candidate.fitting_share);
    Candidate without_passing = candidate;
    without_passing.fitting_share = 1;
    if (const int chunks = without_passing.chunks_for(share, compute); chunks > 1)
        part.largest = divide_up(granules_in(share), chunks);
    // Each chunk ends with the device part idle, so a long one is still cut no finer than this.
    const double least = tuning::most_chunks * candidate.saturating_share;
    const double timely = part.is_cpu() ? 1 : std::max(tuning::chunk_seconds / compute, least);
    part.largest = std::min(part.largest, granules_in(std::min(timely, candidate.largest_chunk_share)));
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

Range Split::kept_slices(std::size_t slot) const {
    const Part& part = parts_[slot];
    if (slot + 1 < parts_.size() && sole_slot_ != slot) return {};
    const Index count = sole_slot_ == slot || part.fitting < granules_ ? part.fitting : 0;
    return Range{granules_ - count, granules_}.scaled(work_.granule).intersection({0, work_.slices});
}

DeviceSet Split::planned_devices() const {
    DeviceSet devices;
    for (const Part& part : parts_) {
        if (part.planned > 0) devices.insert(part.candidate.device);
    }
    return devices;
}

double Split::next_review(double now) const {
    const double seconds = tuning::least_share * (now - start_time_);
    return now + std::clamp(seconds, tuning::brief_seconds, tuning::chunk_seconds / tuning::patience);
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
