// How a split sizes its chunks as it runs. split.cpp has how it is laid out.

#include <tandem/scheduler/split.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// Enough for one chunk each to be fetched, computed and returned, while a fourth is made ready.
constexpr int max_chunks_in_flight = 4;
/// An accelerator takes its next chunk when the work that it has would last about this long.
constexpr double lead_seconds = 150e-6;
/// What an accelerator is expected to manage is halved while the half takes at least this long.
constexpr double least_half_seconds = 100e-6;
/// A device that has not been measured first gets this share.
constexpr double probe_share = 1.0 / 16;
constexpr double paced_probe_share = 1.0 / 128;
/// However long it then takes, a paced chunk fills its device this many times.
constexpr double least_paced_fillings = 4;
/// The estimate from earlier runs weighs as much as measuring this run for so long.
constexpr double prior_seconds = 300e-6;
/// A device that the plan left out joins only when the dispatch has taken this many times as long as planned.
constexpr double overrun_factor = 1.5;
/// The part of the planned time that must be gained to move slices whose data is in place, or to bring in a new device.
constexpr double least_gain = 0.1;

Range take(Range& home, Index count, bool from_bottom) {
    const Range taken = from_bottom ? Range{home.first, home.first + count} : Range{home.last - count, home.last};
    (from_bottom ? home.first : home.last) = from_bottom ? taken.last : taken.first;
    return taken;
}

}  // namespace

Range Split::next(std::size_t slot, double now, RunningChunk* cpu) {
    Part& part = parts_[slot];
    if (part.operation.duty == 0 || (part.operation.pace != nullptr && now < part.operation.pace->ready_time()))
        return {};
    const std::optional<double> compute = compute_seconds(part, now, cpu);
    // A device that may turn out slow holds only its probe, so that the others can take the rest.
    const bool one_at_a_time = part.is_cpu() || ((rebalances_ || part.operation.pace != nullptr) && !compute);
    if (part.chunks_in_flight >= (one_at_a_time ? 1 : max_chunks_in_flight)) return {};
    if (rebalances_ && part.chunks_in_flight > 0) {
        const double overlap = part.largest < granules_ ? 2 * seconds_for(part, part.largest, *compute, false) : 0;
        if (part.busy_until - now > lead_seconds + overlap) return {};
        // Beyond its planned share, a chunk is a guess about slices that it has never run. One guess at a time is
        // enough.
        if (overlap == 0 && part.given >= part.planned) return {};
    }

    if (part.operation.pace != nullptr && can_be_cut_) part.largest = paced_chunk(part, compute);
    const bool steals = part.home.empty();
    const Range granules = steals ? steal(part, now, cpu) : take(part.home, own_chunk(part, now, cpu), part.is_cpu());
    if (granules.empty()) return {};
    if (!part.is_cpu() && compute) {
        part.busy_until = std::max(part.busy_until, now + part.candidate.overhead_seconds) +
                          seconds_for(part, granules.size(), *compute, steals);
    }
    if (part.operation.pace != nullptr) charge_pace(part, granules.size(), compute, now);
    part.given += granules.size();
    ++part.chunks_in_flight;
    part.chunk_start = now;
    part.chunk = granules.scaled(work_.granule).intersection({0, work_.slices});
    return part.chunk;
}

Index Split::paced_chunk(const Part& part, std::optional<double> compute_seconds) const {
    const double share =
        compute_seconds ? Pace::chunk_seconds / (*compute_seconds * part.operation.duty) : paced_probe_share;
    const Candidate& candidate = part.candidate;
    const double overlapping = 1.0 / candidate.chunks_for(1, compute_seconds.value_or(0));
    const double least = least_paced_fillings * candidate.saturating_share;
    return granules_in(std::min(std::max(std::min(share, overlapping), least), candidate.largest_chunk_share));
}

void Split::charge_pace(Part& part, Index granules, std::optional<double> compute_seconds, double now) const {
    const double share = std::max(share_of(granules), part.candidate.saturating_share);
    const double seconds = compute_seconds ? *compute_seconds * part.operation.duty * share : Pace::chunk_seconds;
    part.operation.pace->charge(seconds, now);
    part.charged_seconds += seconds;
}

void Split::finished(std::size_t slot, Index slices, std::optional<double> seconds, double now) {
    Part& part = parts_[slot];
    const Index granules = divide_up(slices, work_.granule);
    part.done += granules;
    const double charged_seconds = part.charged_seconds / part.chunks_in_flight;
    part.charged_seconds -= charged_seconds;
    if (--part.chunks_in_flight == 0) part.busy_until = now;
    if (!seconds) return;
    if (part.operation.pace != nullptr) part.operation.pace->charge(*seconds - charged_seconds, now);
    *seconds /= part.operation.duty;
    const double counted = std::max(share_of(granules), part.candidate.saturating_share);
    part.latest_compute_seconds = *seconds / counted;
    part.timed_seconds += *seconds;
    part.timed_granules += counted * static_cast<double>(granules_);
}

/// For all slices, from the earlier runs and what this one has shown so far.
std::optional<double> Split::compute_seconds(const Part& part, double now, const RunningChunk* cpu) const {
    double seconds = part.timed_seconds;
    double share = part.timed_granules / static_cast<double>(granules_);
    if (part.is_cpu() && cpu != nullptr) {
        seconds += now - part.chunk_start;
        share += static_cast<double>(cpu->unclaimed().first - part.chunk.first) / static_cast<double>(work_.slices);
    }
    if (const std::optional<double> prior = part.candidate.shared_seconds; prior > 0) {
        seconds += prior_seconds;
        share += prior_seconds / *prior;
    }
    // An accelerator's next slices lie beside its latest, and it cannot give back what it takes too much.
    const double least = part.is_cpu() ? 0 : part.latest_compute_seconds;
    return share > 0 ? std::optional{std::max(seconds / share, least)} : part.candidate.shared_seconds;
}

/// Without the device's overhead. The steps of consecutive chunks overlap on an accelerator.
double Split::seconds_for(const Part& part, Index granules, double compute_seconds, bool stolen) const {
    const Candidate& candidate = part.candidate;
    const double planned = std::max(share_of(part.planned), 1e-9);
    const double lacking = stolen && in_place_ ? 1 : std::max(1 - candidate.resident_share / planned, 0.0);
    const double share = share_of(granules);
    const double fetch = (candidate.stream_seconds + candidate.fetch_seconds * lacking) * share;
    const double compute = compute_seconds * std::max(share, candidate.saturating_share);
    return std::max(part.is_cpu() ? fetch + compute : std::max({fetch, compute, candidate.return_seconds * share}),
                    1e-15);
}

void Split::take_standings(const Part& asker, double now, const RunningChunk* cpu) {
    // A device that is still at its probe has not shown itself faster than the one that asks.
    const double askers = *compute_seconds(asker, now, cpu);
    standings_.clear();
    for (const Part& part : parts_) {
        const double compute = compute_seconds(part, now, cpu).value_or(askers);
        const Index unclaimed = part.is_cpu() && cpu != nullptr ? cpu->unclaimed().size() / work_.granule : 0;
        const bool steals = &part == &asker && part.home.empty();
        const double paced =
            part.operation.pace != nullptr && part.chunks_in_flight == 0 ? part.operation.pace->ready_time() : 0;
        const double start = std::max({now, paced, start_time_ + part.candidate.wait_seconds});
        standings_.push_back(
            {.ready_time = std::max(part.busy_until, start + part.candidate.overhead_seconds),
             .seconds_each = seconds_for(part, granules_, compute, steals) / static_cast<double>(granules_),
             .open = part.home.size() + unclaimed});
    }
}

/// What `part` should take now, for all devices to end together. After `take_standings`.
Index Split::fair_chunk(const Part& part) const {
    double rate = 0;
    double work = 0;
    double slowest_each = 0;
    for (std::size_t slot = 0; slot < parts_.size(); ++slot) {
        if (!parts_[slot].takes_part() && &parts_[slot] != &part) continue;
        const Standing& standing = standings_[slot];
        rate += 1 / standing.seconds_each;
        slowest_each = std::max(slowest_each, standing.seconds_each);
        work += static_cast<double>(standing.open) + (standing.ready_time - start_time_) / standing.seconds_each;
    }
    const Standing& own = standings_[&part - parts_.data()];
    const double seconds = work / rate - (own.ready_time - start_time_);
    const double fair = std::clamp(seconds / own.seconds_each, 0.0, static_cast<double>(granules_));
    // Its own slices may have been the cheap ones, so it also halves what would keep the slowest device busy for long.
    const bool is_long = std::max(seconds, fair * slowest_each) > 2 * least_half_seconds;
    const bool halves = !part.is_cpu() && is_long && share_of(1) * fair > 2 * part.candidate.saturating_share;
    return std::min<Index>(std::llround(halves ? fair / 2 : fair), part.largest);
}

Index Split::own_chunk(Part& part, double now, const RunningChunk* cpu) {
    const Index most = std::min(part.home.size(), part.largest);
    if (!rebalances_ || part.is_cpu()) return most;
    if (!compute_seconds(part, now, cpu))
        return std::min(most, granules_in(std::max(probe_share, part.candidate.saturating_share)));
    // A home that was cut down to the first chunk is not halved again.
    if (in_place_ || part.home.size() < part.planned - part.given) return most;
    take_standings(part, now, cpu);
    // The end of a running chunk is the next chance to hand out work. Without one, it is now or never.
    const bool must = part.given == 0 || std::ranges::none_of(parts_, &Part::chunks_in_flight);
    return std::clamp<Index>(fair_chunk(part), must ? 1 : 0, most);
}

Range Split::steal(Part& thief, double now, RunningChunk* cpu) {
    const std::optional<double> compute = rebalances_ ? compute_seconds(thief, now, cpu) : std::nullopt;
    if (!compute || (!thief.takes_part() && now - start_time_ < overrun_factor * planned_seconds_)) return {};
    take_standings(thief, now, cpu);
    const auto last = std::ranges::max_element(standings_, {},
                                               [](const Standing& one) { return one.open > 0 ? one.end_time() : -1; });
    const Index planned_rest = thief.is_cpu() ? 0 : thief.planned - thief.given;
    const Index count = std::min({fair_chunk(thief), last->open, planned_rest > 0 ? planned_rest : granules_});
    const double end_time = standings_[&thief - parts_.data()].ready_time + seconds_for(thief, count, *compute, true);
    const double margin =
        in_place_ || !thief.takes_part() ? least_gain * planned_seconds_ : thief.candidate.overhead_seconds;
    if (count == 0 || end_time + margin >= last->end_time()) return {};

    Part& victim = parts_[last - standings_.begin()];
    if (!victim.home.empty()) return take(victim.home, std::min(count, victim.home.size()), !victim.is_cpu());
    const Index old_end = divide_up(victim.chunk.last, work_.granule);
    victim.chunk.last = cpu->cut_at((old_end - count) * work_.granule);
    const Range taken{divide_up(victim.chunk.last, work_.granule), old_end};
    victim.given -= taken.size();
    return taken;
}

}  // namespace tandem::detail
