// How a split sizes its chunks as it runs. split.cpp has how it is laid out.

#include <tandem/scheduler/split.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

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
    // A device that may turn out slow holds only its first chunk, so that the others can take the rest.
    const bool one_at_a_time = part.is_cpu() || ((rebalances_ || part.operation.pace != nullptr) && part.is_guess());
    if (part.chunks_in_flight >= (one_at_a_time ? 1 : tuning::chunks_in_flight)) return {};
    const double compute = compute_seconds(part, now, cpu);
    if (rebalances_ && part.chunks_in_flight > 0) {
        // It takes its next chunk shortly before it runs dry, or in time for that chunk's copies.
        const Index most = most_at_once(part);
        const double overlap = most < granules_ ? 2 * seconds_for(part, most, 0, false) : 0;
        if (part.busy_until - now > tuning::short_seconds + overlap) return {};
        // Beyond its planned share, a chunk is a guess about slices that it has never run. One at a time is enough.
        if (overlap < tuning::brief_seconds && part.given >= part.planned) return {};
    }
    if (part.operation.pace != nullptr && can_be_cut_) part.largest = paced_chunk(part, compute);
    const bool steals = part.home.empty();
    const Range granules = steals ? steal(part, now, cpu) : take(part.home, own_chunk(part, now, cpu), part.is_cpu());
    if (granules.empty()) return {};
    if (!part.is_cpu()) {
        part.busy_until = std::max(part.busy_until, now + part.candidate.overhead_seconds) +
                          seconds_for(part, granules.size(), compute, steals);
    }
    if (part.operation.pace != nullptr) charge_pace(part, granules.size(), compute, now);
    part.given += granules.size();
    ++part.chunks_in_flight;
    part.chunk_start = now;
    part.chunk = granules.scaled(work_.granule).intersection({0, work_.slices});
    return part.chunk;
}

Index Split::paced_chunk(const Part& part, double compute_seconds) const {
    const Candidate& candidate = part.candidate;
    const double share =
        part.is_guess() ? tuning::least_share : tuning::chunk_seconds / (compute_seconds * part.operation.duty);
    const double overlapping = 1.0 / candidate.chunks_for(1, compute_seconds);
    const double least = tuning::chunks_in_flight * candidate.saturating_share;
    const Index most =
        granules_in(std::min(std::max(std::min(share, overlapping), least), candidate.largest_chunk_share));
    // Even chunks leave no crumb, which would take as long as one that fills the device.
    return part.home.empty() ? most : divide_up(part.home.size(), divide_up(part.home.size(), most));
}

void Split::charge_pace(Part& part, Index granules, double compute_seconds, double now) const {
    const double share = std::max(share_of(granules), part.candidate.saturating_share);
    const double seconds = part.is_guess() ? tuning::chunk_seconds : compute_seconds * part.operation.duty * share;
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

/// For all slices, from what was expected and what this run has shown so far.
double Split::shown_seconds(const Part& part, double now, const RunningChunk* cpu) const {
    double seconds = part.timed_seconds;
    double share = part.timed_granules / static_cast<double>(granules_);
    if (part.is_cpu() && cpu != nullptr) {
        seconds += now - part.chunk_start;
        share += static_cast<double>(cpu->unclaimed().first - part.chunk.first) / static_cast<double>(work_.slices);
    }
    // What was expected weighs as much as measuring this run for a short time. A guess yields to any progress.
    const double expected = std::max(part.candidate.shared_seconds.value_or(0), 1e-15);
    if (part.candidate.measurements > 0 || share == 0) {
        const double weight = std::min(tuning::short_seconds, expected);
        seconds += weight;
        share += weight / expected;
    }
    // An accelerator's next slices lie beside its latest, and it cannot give back what it takes too much.
    return std::max(seconds / share, part.is_cpu() ? 0 : part.latest_compute_seconds);
}

/// The same, but a device of which nothing is known is guessed from what the others show.
double Split::compute_seconds(const Part& part, double now, const RunningChunk* cpu) const {
    const auto has_shown = [&](const Part& one) { return one.timed_granules > 0 || (one.is_cpu() && cpu != nullptr); };
    const double own = shown_seconds(part, now, cpu);
    const auto other = std::ranges::find_if(parts_, has_shown);
    if (!part.is_guess() || has_shown(part) || other == parts_.end()) return own;
    return std::max(own, shown_seconds(*other, now, cpu) * other->candidate.speed / part.candidate.speed);
}

/// Without the device's overhead. The steps of consecutive chunks overlap on an accelerator.
double Split::seconds_for(const Part& part, Index granules, double compute_seconds, bool stolen) const {
    const Candidate& candidate = part.candidate;
    const double planned = std::max(share_of(part.planned), 1e-9);
    const double lacking = stolen && in_place_ ? 1 : std::max(1 - candidate.resident_share / planned, 0.0);
    const double share = share_of(granules);
    const bool passes = part.given >= part.fitting;
    const double fetch =
        (passes ? candidate.passing_fetch_seconds : candidate.stream_seconds + candidate.fetch_seconds * lacking) *
        share;
    const double back = (passes ? candidate.passing_return_seconds : candidate.return_seconds) * share;
    const double compute = compute_seconds * std::max(share, candidate.saturating_share);
    return std::max(part.is_cpu() ? fetch + compute : std::max({fetch, compute, back}), 1e-15);
}

void Split::take_standings(const Part& asker, double now, const RunningChunk* cpu) {
    standings_.clear();
    for (const Part& part : parts_) {
        const double compute = compute_seconds(part, now, cpu);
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
    const bool is_long = std::max(seconds, fair * slowest_each) > 2 * tuning::short_seconds;
    const double doubt = part.is_guess() ? tuning::guess_factor : is_long ? 2 : 1;
    if (part.is_cpu()) return std::min<Index>(std::llround(fair), most_at_once(part));
    // Less than fills the device takes no less time, so its last chunk must leave no crumb to come back for.
    const double filling = part.candidate.saturating_share / share_of(1);
    const double chunk = fair > 2 * filling ? std::max(fair / doubt, filling) : fair * tuning::tie_factor;
    const auto rest = static_cast<double>(part.planned - part.given);
    const double crumb = part.is_guess() ? 0 : std::min(filling, chunk / 2);
    // It stops at its planned share, to ask again before it goes further.
    const bool ends_at_plan = rest > 0 && (rest < chunk - crumb || (rest > chunk && rest < chunk + crumb));
    return std::min<Index>(std::llround(ends_at_plan ? rest : chunk), most_at_once(part));
}

Index Split::most_at_once(const Part& part) const {
    return std::min(part.largest,
                    part.given < part.fitting ? part.fitting - part.given : granules_in(part.candidate.passing_share));
}

Index Split::own_chunk(Part& part, double now, const RunningChunk* cpu) {
    const Index most = std::min(part.home.size(), most_at_once(part));
    // A home that was cut down to the first chunk is not halved again.
    if (!rebalances_ || part.is_cpu() || (in_place_ && !part.is_guess()) ||
        part.home.size() < part.planned - part.given)
        return most;
    take_standings(part, now, cpu);
    // The end of a running chunk is the next chance to hand out work. Without one, it is now or never.
    const bool must = part.given == 0 || std::ranges::none_of(parts_, &Part::chunks_in_flight);
    return std::clamp<Index>(fair_chunk(part), must ? 1 : 0, most);
}

Range Split::steal(Part& thief, double now, RunningChunk* cpu) {
    // One that the plan left out joins only once the plan has proved wrong.
    const bool was_left_out = !thief.takes_part() && !thief.is_new;
    if (!is_divisible_ && !thief.is_new) return {};
    if (!rebalances_ || (was_left_out && now - start_time_ < tuning::change_factor * planned_seconds_)) return {};
    take_standings(thief, now, cpu);
    const auto last = std::ranges::max_element(standings_, {},
                                               [](const Standing& one) { return one.open > 0 ? one.end_time() : -1; });
    const Index count = is_divisible_ ? std::min(fair_chunk(thief), last->open) : last->open;
    const double end_time = standings_[&thief - parts_.data()].ready_time +
                            seconds_for(thief, count, compute_seconds(thief, now, cpu), true);
    // What takes all cannot be corrected, so it must win even if it is much slower than expected.
    const double promise = is_divisible_ ? tuning::promise_factor : tuning::cold_factor;
    const double margin = in_place_ || !thief.takes_part()
                              ? (promise - 1) * (is_divisible_ ? planned_seconds_ : end_time - now)
                              : thief.candidate.overhead_seconds;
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
