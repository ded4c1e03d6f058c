#include <tandem/scheduler/cost_model.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// A chunk this long is mostly work, not latency: it predicts any larger one.
constexpr double long_seconds = 100e-6;
/// How far a shorter chunk predicts.
constexpr double max_extrapolation = 16;
/// One in this many short chunks is timed.
constexpr unsigned timing_period = 64;

/// Until they are measured: a launch with its completion, and a PCIe 4 x16 link.
constexpr double assumed_overhead_seconds = 10e-6;
constexpr double assumed_seconds_per_byte = 1 / 25e9;
constexpr double assumed_split_factor = 1.02;
/// What a kernel adds to a stream that is running anyway.
constexpr double chained_seconds = 3e-6;
/// An accelerator cannot give back a chunk, so this bounds how long cancelling takes. A chunk keeps this many times the
/// work that fills the device, since each ends with the device part idle.
constexpr double longest_chunk_seconds = 25e-3;
constexpr double least_fillings = 16;
/// A smaller change may be noise.
constexpr double drift_factor = 1.4;
/// As many as an estimate needs to follow a change, and one more.
constexpr int max_excused_surprises = 3;
/// After a pause, threads take some runs to gather, each of which can take this much longer. A program that pauses
/// before every run must count that.
constexpr int max_excused_cold_starts = 6;
constexpr double longest_waking_seconds = 500e-6;
/// From here on, each chunk is worth the events that time it.
constexpr double always_timed_seconds = 1e-3;
constexpr unsigned long_timing_period = 5;

std::string make_of(const DeviceInfo& info) {
    return info.name + ", " + info.model + ", ";
}

int magnitude_of(const CostCurve::Point& point) {
    return std::ilogb(point.work);
}

std::optional<double> scaled(const Estimate& seconds_per_work, double work) {
    const std::optional<double> value = seconds_per_work.value();
    return value ? std::optional{*value * work} : std::nullopt;
}

bool differ(double one, double other) {
    return one > other * drift_factor || other > one * drift_factor;
}

bool was_surprising(const Split& split) {
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const std::optional<double> shown = split.result(slot).compute_seconds;
        if (shown && differ(*shown, split.candidate(slot).shared_seconds.value_or(0))) return true;
    }
    return false;
}

/// A device whose speed has changed in one way of running is no longer what it was in the `other`.
void add_sample(double sample, bool is_cold, Estimate& estimate, Estimate& other) {
    const double before = estimate.is_settled() ? estimate.value().value_or(0) : 0;
    is_cold ? estimate.add_cold(sample) : estimate.add(sample);
    if (before > 0 && differ(before, estimate.value().value_or(sample))) other = {};
}

/// Whether the time of a split may be put down to the waking of threads, and so says nothing of the runs to come.
bool excuse_cold_start(Experience& experience, const Split& split) {
    if (split.candidate(0).device != cpu_device || split.planned_share(0) == 0) return false;
    const bool is_resumed = split.sole_slot() ? split.candidate(0).seconds_since_alone > 0 : split.follows_break();
    int& count = experience.cold_starts_in_a_row;
    count = split.started_cold() ? std::min(count + (is_resumed ? 0 : 1), max_excused_cold_starts + 1) : 0;
    const auto [share, compute_seconds] = split.result(0);
    const std::optional<double> expected = split.candidate(0).shared_seconds;
    if (!split.started_cold() || count > max_excused_cold_starts || !compute_seconds || !expected) return false;
    const double excess_seconds = (*compute_seconds - *expected) * share;
    return split.candidate(0).measurements > 2 && excess_seconds > 0 && excess_seconds < longest_waking_seconds;
}

bool is_trial(const Split& split, std::size_t slot) {
    return split.planned_share(slot) > 0 && split.candidate(slot).measurements == 0;
}

/// What a split would have taken had its devices, at the speeds that they showed, all ended together. Nothing if the
/// run says little about later ones.
std::optional<double> perfect_seconds(const Split& split) {
    double rate = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const auto [share, compute_seconds] = split.result(slot);
        if (share == 0) continue;
        Candidate candidate = split.candidate(slot);
        if (!compute_seconds || candidate.measurements < 2 || candidate.wait_seconds > 0) return std::nullopt;
        candidate.stream_seconds *= candidate.reuse;
        candidate.fetch_seconds *= candidate.reuse;
        rate += share / candidate.seconds_for(share, *compute_seconds);
    }
    return 1 / rate;
}

/// How much sooner the best single device was expected to end.
double lost_seconds(const Split& split, double seconds) {
    double best_seconds = seconds;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        if (!candidate.alone_seconds) continue;
        best_seconds = std::min(best_seconds, candidate.seconds_for(1, *candidate.alone_seconds));
    }
    return seconds - best_seconds;
}

}  // namespace

void CostCurve::observe(double work, double seconds) {
    auto point = std::ranges::lower_bound(points_, std::ilogb(work), {}, magnitude_of);
    if (point == points_.end() || magnitude_of(*point) != std::ilogb(work)) point = points_.insert(point, Point{work});
    point->work = work;
    point->seconds_per_work.add(seconds / work);
}

std::optional<double> CostCurve::seconds_for(double work) const {
    if (points_.empty()) return std::nullopt;
    const auto above = std::ranges::lower_bound(points_, work, {}, &Point::work);
    if (above == points_.begin()) return scaled(above->seconds_per_work, work);
    const Point& below = *std::prev(above);
    if (above != points_.end()) {
        return std::lerp(below.seconds(), above->seconds(), (work - below.work) / (above->work - below.work));
    }
    if (below.seconds() < long_seconds && work > below.work * max_extrapolation) return std::nullopt;
    return scaled(below.seconds_per_work, work);
}

bool CostCurve::should_time(double work) {
    const auto same = std::ranges::find(points_, std::ilogb(work), magnitude_of);
    const bool settled = same != points_.end() && same->seconds_per_work.is_settled();
    if (!settled || same->seconds() >= always_timed_seconds) return true;
    return ++untimed_chunks_ % (same->seconds() >= long_seconds ? long_timing_period : timing_period) == 0;
}

SizeClass SizeClass::of(Index items, double work_per_item, bool zero_copy) {
    const auto half_octave = [](double value) { return std::ilogb(value * value); };
    return {half_octave(static_cast<double>(items)), half_octave(work_per_item), zero_copy};
}

double DeviceCosts::overhead(DeviceKind kind) const {
    // The CPU's is part of its measured times, since it grows with the threads that a job wakes.
    return kind == DeviceKind::cpu ? 0 : overhead_seconds.value().value_or(assumed_overhead_seconds);
}

double DeviceCosts::transfer_seconds(Index bytes, bool to_host) const {
    const Estimate& per_byte = to_host ? download_seconds_per_byte : upload_seconds_per_byte;
    return static_cast<double>(bytes) * per_byte.value().value_or(assumed_seconds_per_byte);
}

bool CostModel::has_machine_like(const DeviceInfo& cpu) const {
    return std::ranges::any_of(devices_,
                               [&](const DeviceCosts& stored) { return stored.identity.starts_with(make_of(cpu)); });
}

void CostModel::add_device(const DeviceInfo& info) {
    const std::string identity =
        make_of(info) + info.architecture + ", " + std::to_string(info.compute_units) + " units";
    positions_[info.id] = std::ranges::find(devices_, identity, &DeviceCosts::identity) - devices_.begin();
    if (positions_[info.id] == devices_.size()) devices_.push_back({identity});
}

KernelCosts& CostModel::kernel(const void* key, std::string_view name) {
    KernelCosts*& known = by_key_[key];
    if (known != nullptr) return *known;
    // Two lambdas can have one name.
    const auto stored = std::ranges::find_if(kernels_, [&](const KernelCosts& kernel) {
        return kernel.name == name &&
               std::ranges::none_of(by_key_, [&](const auto& entry) { return entry.second == &kernel; });
    });
    known = stored != kernels_.end() ? &*stored : &kernels_.emplace_back(KernelCosts{std::string{name}});
    return *known;
}

void CostModel::describe(const Subject& subject, Candidate& candidate) const {
    const Experience::OnDevice& seen = experience(subject, candidate.device);
    const double clock = device(candidate.device).clock;
    candidate.alone_seconds = scaled(seen.alone, subject.work / clock);
    candidate.shared_seconds = scaled(seen.shared, subject.work / clock);
    candidate.measurements = static_cast<int>(seen.alone.samples().size() + seen.shared.samples().size());
    candidate.seconds_since_alone = seen.seconds_since_alone;
    if (candidate.measurements == 0) {
        const std::optional<double> seconds = curve(*subject.kernel, candidate.device).seconds_for(subject.work);
        if (seconds) candidate.shared_seconds = *seconds / clock;
    }
    // A device that has run this kernel at another size counts as well known.
    if (candidate.measurements == 0 && candidate.shared_seconds) candidate.measurements = 3;
    candidate.on_trial = candidate.measurements == 0 && seen.trials_running > 0;
    if (const double seconds = candidate.alone_seconds.value_or(candidate.shared_seconds.value_or(0));
        seconds > longest_chunk_seconds && candidate.device != cpu_device) {
        const double share = std::max(longest_chunk_seconds / seconds, least_fillings * candidate.saturating_share);
        candidate.largest_chunk_share = std::min(candidate.largest_chunk_share, share);
    }
}

void CostModel::describe(const Subject& subject, Situation& situation) {
    // One slow split must not rule out the second, which would correct it.
    const auto confirmed = [](const Estimate& one) { return one.samples().size() > 1 ? one.value() : std::nullopt; };
    situation.split_factor = confirmed(subject.experience->split_factor).value_or(assumed_split_factor);
    situation.split_loss_seconds = confirmed(subject.experience->split_loss_seconds).value_or(0);
    situation.seconds_since_split = subject.experience->seconds_since_split;
}

void CostModel::account_for_chains(std::span<Candidate> candidates, std::optional<DeviceId> chained_on,
                                   bool has_followers) const {
    for (Candidate& candidate : candidates) {
        if (chained_on ? candidate.device != chained_on : !has_followers) continue;
        const double latency = device(candidate.device).overhead(candidate.kind);
        candidate.overhead_seconds -= std::max(latency - chained_seconds, 0.0);
        if (!chained_on) continue;
        // Any other device would have to wait for the predecessors, and then hear of them.
        for (Candidate& other : candidates) {
            if (&other != &candidate)
                other.wait_seconds = std::max(other.wait_seconds, candidate.wait_seconds + latency);
        }
    }
}

void CostModel::note_start(const Subject& subject, const Split& split) const {
    // A slow trial must not earn the time for the next one, nor a queue its whole length for each dispatch in it.
    double earned_seconds = split.planned_seconds();
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        if (!candidate.shared_seconds) continue;
        const double seconds = candidate.seconds_for(1, *candidate.shared_seconds) - candidate.wait_seconds;
        earned_seconds = std::min(earned_seconds, seconds);
    }
    const auto advance = [&](double& seconds_since, bool is_now) {
        seconds_since = is_now ? 0 : seconds_since + earned_seconds;
    };
    advance(subject.experience->seconds_since_split, !split.sole_slot());
    double shares = 0;
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        Experience::OnDevice& seen = experience(subject, split.candidate(slot).device);
        advance(seen.seconds_since_alone, split.sole_slot() == slot);
        if (is_trial(split, slot)) ++seen.trials_running;
        seen.first_share = shares;
        seen.last_share = shares += split.planned_share(slot);
    }
}

void CostModel::note_end(const Subject& subject, const Split& split, std::optional<double> seconds) const {
    // A trial is charged even for a time that is excused below, since the next one would lose that too.
    if (seconds && !split.sole_slot() && split.follows_break())
        subject.experience->split_loss_seconds.add(lost_seconds(split, *seconds));
    if (excuse_cold_start(*subject.experience, split)) seconds.reset();
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        Experience::OnDevice& seen = experience(subject, split.candidate(slot).device);
        if (is_trial(split, slot)) --seen.trials_running;
        const std::optional<double> compute_seconds = split.result(slot).compute_seconds;
        if (!seconds || !compute_seconds) continue;
        const bool alone = split.sole_slot() == slot;
        const bool is_cold = alone ? split.candidate(slot).seconds_since_alone > 0 : split.follows_break();
        add_sample(*compute_seconds * device(split.candidate(slot).device).clock / subject.work, is_cold,
                   alone ? seen.alone : seen.shared, alone ? seen.shared : seen.alone);
    }
    if (!seconds || split.sole_slot()) return;
    // A split that was planned from outdated speeds says nothing against splitting, unless that goes on.
    int& surprises = subject.experience->surprises_in_a_row;
    surprises = was_surprising(split) ? surprises + 1 : 0;
    if (surprises > 0 && surprises <= max_excused_surprises) return;
    if (const std::optional<double> perfect = perfect_seconds(split)) {
        Estimate& factor = subject.experience->split_factor;
        const double sample = std::max(*seconds / *perfect, 1.0);
        split.follows_break() ? factor.add_cold(sample) : factor.add(sample);
    }
}

}  // namespace tandem::detail
