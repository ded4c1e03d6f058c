#include <tandem/queues/error.hpp>
#include <tandem/scheduler/split.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tandem::detail {
namespace {

/// One chunk runs while the next is made ready, so that a device does not idle between them.
constexpr int max_chunks_in_flight = 2;
/// A device that has not been measured first gets this part of its home.
constexpr Index probe_divisor = 16;
/// A home is halved until a chunk would take no longer than this many times the device's overhead.
constexpr double least_overheads_per_chunk = 20;

Range take(Range& home, Index count, bool from_bottom) {
    const Range taken = from_bottom ? Range{home.first, home.first + count} : Range{home.last - count, home.last};
    (from_bottom ? home.first : home.last) = from_bottom ? taken.last : taken.first;
    return taken;
}

}  // namespace

void Split::begin(const Work& work, std::span<const Candidate> candidates, const Policy& policy) {
    work_ = work;
    work_.divisible &= work.slices > work.granule;
    rebalances_ = policy.rebalances();
    weights_.assign(candidates.size(), candidates.size() == 1 ? 1 : 0);
    if (candidates.size() > 1) policy.share({candidates, work_.divisible}, weights_);

    const auto largest = std::ranges::max_element(weights_);
    if (!(*largest > 0) ||
        !std::ranges::all_of(weights_, [](double weight) { return weight >= 0 && std::isfinite(weight); })) {
        throw Error("its policy gave a weight that is negative or not finite, or none above 0");
    }
    if (!work_.divisible) {
        std::ranges::fill(weights_, 0);
        *largest = 1;
    }
    lay_out_homes(candidates);
}

void Split::lay_out_homes(std::span<const Candidate> candidates) {
    const Index granules = divide_up(work_.slices, work_.granule);
    const auto count = static_cast<double>(granules);
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    parts_.clear();
    double sum = 0;
    Index first = 0;
    for (std::size_t position = 0; position < candidates.size(); ++position) {
        sum += weights_[position];
        const Index last = sum < total ? std::min<Index>(std::llround(count * (sum / total)), granules) : granules;
        if (last == first) continue;
        const Candidate& candidate = candidates[position];
        Part& part = parts_.emplace_back(
            Part{candidate.device, {first, last}, candidate.overhead_seconds, candidate.transfer_seconds / count, {}});
        if (candidate.compute_seconds) part.compute_seconds_each = *candidate.compute_seconds / count;
        first = last;
    }
}

Range Split::next(std::size_t slot) {
    Part& part = parts_[slot];
    // A device that may turn out slow holds only its probe, so that the others can take the rest.
    if (part.chunks_in_flight >= (part.compute_seconds_each ? max_chunks_in_flight : 1)) return {};
    if (part.home.empty()) part.home = steal(part);
    const Range granules = take(part.home, own_chunk(part), part.works_upward());
    if (granules.empty()) return {};
    part.in_flight += granules.size();
    ++part.chunks_in_flight;
    return granules.scaled(work_.granule).intersection({0, work_.slices});
}

Index Split::own_chunk(const Part& part) const {
    const Index left = part.home.size();
    if (!rebalances_ || parts_.size() == 1) return left;
    if (!part.compute_seconds_each) {
        return std::min(left, std::max(left / probe_divisor, divide_up(work_.least_chunk, work_.granule)));
    }
    // The home was laid out before this run's measurements, so the chunk follows from what is left of all homes.
    double unfinished = 0;
    double rate = 0;
    bool any_running = false;
    for (const Part& other : parts_) {
        unfinished += static_cast<double>(other.home.size() + other.in_flight);
        rate += 1 / (other.compute_seconds_each ? other : part).seconds_each();
        any_running |= other.in_flight > 0;
    }
    const double fair = unfinished / rate / part.seconds_each() - static_cast<double>(part.in_flight);
    const bool worth_halving = fair * part.seconds_each() > 2 * least_overheads_per_chunk * part.overhead_seconds;
    const double wanted = std::clamp(std::ceil(worth_halving ? fair / 2 : fair), 0.0, static_cast<double>(left));
    // The end of a running chunk is the next chance to hand out work. Without one, it is now or never.
    return fair < 0.5 && any_running ? 0 : std::min(std::max<Index>(static_cast<Index>(wanted), 1), left);
}

Range Split::steal(const Part& thief) {
    if (!rebalances_ || !thief.compute_seconds_each) return {};
    const auto seconds_left = [&](const Part& part) {
        // A device that is still at its probe has shown itself no faster than the thief.
        const double each = part.compute_seconds_each ? part.seconds_each() : thief.seconds_each();
        return std::pair{static_cast<double>(part.in_flight + part.home.size()) * each, each};
    };
    Part& victim = *std::ranges::max_element(
        parts_, {}, [&](const Part& part) { return part.home.empty() ? -1 : seconds_left(part).first; });
    if (victim.home.empty()) return {};

    const auto [victim_seconds, victim_each] = seconds_left(victim);
    const double lead = victim_seconds - seconds_left(thief).first - thief.overhead_seconds;
    const double even = std::min(lead / (victim_each + thief.seconds_each()), static_cast<double>(victim.home.size()));
    if (!(even >= 1)) return {};
    return take(victim.home, static_cast<Index>(even), !victim.works_upward());
}

void Split::finished(std::size_t slot, Index slices, std::optional<double> seconds) {
    Part& part = parts_[slot];
    const Index granules = divide_up(slices, work_.granule);
    part.in_flight -= granules;
    --part.chunks_in_flight;
    if (!seconds) return;
    const double each = *seconds / static_cast<double>(granules);
    part.compute_seconds_each = part.compute_seconds_each ? std::midpoint(*part.compute_seconds_each, each) : each;
}

}  // namespace tandem::detail
