#include <tandem/scheduler/cost_model.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// A chunk this long is mostly work, not latency: it predicts any larger one, and timing it costs next to nothing.
constexpr double long_seconds = 100e-6;
/// How far a shorter chunk predicts.
constexpr double max_extrapolation = 16;
/// One in this many short chunks is timed.
constexpr unsigned timing_period = 64;

}  // namespace

void CostCurve::observe(double work, double seconds) {
    const int exponent = std::ilogb(work);
    auto found = std::ranges::lower_bound(classes_, exponent, {}, &SizeClass::exponent);
    if (found == classes_.end() || found->exponent != exponent) found = classes_.insert(found, SizeClass{exponent});

    auto& rates = found->seconds_per_work;
    rates[found->observations++ % rates.size()] = seconds / work;
    auto sorted = rates;
    const std::size_t count = std::min(found->observations, rates.size());
    const auto median = sorted.begin() + (count - 1) / 2;
    std::nth_element(sorted.begin(), median, sorted.begin() + count);
    found->work = work;
    found->seconds = *median * work;
}

std::optional<double> CostCurve::seconds_for(double work) const {
    if (classes_.empty()) return std::nullopt;
    const auto above = std::ranges::lower_bound(classes_, work, {}, &SizeClass::work);
    if (above == classes_.begin()) return above->seconds * work / above->work;
    const SizeClass& below = *std::prev(above);
    if (above != classes_.end()) {
        return std::lerp(below.seconds, above->seconds, (work - below.work) / (above->work - below.work));
    }
    if (below.seconds < long_seconds && work > below.work * max_extrapolation) return std::nullopt;
    return below.seconds * work / below.work;
}

bool CostCurve::should_time(double work) {
    const auto same = std::ranges::find(classes_, std::ilogb(work), &SizeClass::exponent);
    const bool settled = same != classes_.end() && same->observations >= same->seconds_per_work.size();
    return !settled || same->seconds >= long_seconds || ++untimed_chunks_ % timing_period == 0;
}

}  // namespace tandem::detail
