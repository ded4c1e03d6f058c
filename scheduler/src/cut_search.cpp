#include <tandem/scheduler/cut_search.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// A cold one, and one that counts.
constexpr int samples_of_trial = 2;

}  // namespace

CutSearch::Run CutSearch::begin(double work, double now, double budget_seconds) {
    advance_to(now);
    if (const int cut = choose(work, budget_seconds); cut != streak_.cut) streak_ = {streak_.number + 1, cut, work};
    work_in_flight_ += work;
    return {streak_.cut, work, charged_cost_, streak_.number, ++streak_.in_flight == ++runs_in_flight_};
}

double CutSearch::end(const Run& run, double now) {
    const int batch_size = runs_in_flight_;
    const double cost = retire(run, now);
    const bool is_unmixed = run.began_among_its_kind && run.streak == streak_.number;
    // A trial also slows the runs beside it.
    const double lost_seconds =
        run.cut == best_ && (is_unmixed || streak_.number == 0) ? 0 : std::max(cost - cost_of(best_), 0.0) * run.work;
    if (run.cut != best_ && run.streak == streak_.number &&
        cost > tuning::guess_factor / tuning::cold_factor * cost_of(best_)) {
        give_up(run.cut, cost);
        return lost_seconds;
    }
    if (!is_unmixed) return lost_seconds;

    Batch& batch = streak_.batch;
    batch = {batch.seconds + cost * run.work, batch.work + run.work, batch.runs + 1};
    if (batch.runs < batch_size) return lost_seconds;
    Estimate& estimate = costs_[run.cut];
    estimate.add(batch.seconds / batch.work, now, streak_.samples++ == 0);
    batch = {};
    if (estimate.is_settled() && cost_of(run.cut) * tuning::tie_factor < cost_of(best_)) best_ = run.cut;
    return lost_seconds;
}

void CutSearch::fail(const Run& run, double now) {
    retire(run, now);
    if (run.cut != best_ && run.streak == streak_.number) give_up(run.cut, never);
}

/// Ends a trial that no second sample could save.
void CutSearch::give_up(int cut, double cost) {
    costs_[cut].add(cost, now_);
    streak_ = {.number = streak_.number + 1, .cut = best_};
}

void CutSearch::advance_to(double now) {
    if (work_in_flight_ > 0) charged_cost_ += (now - now_) / work_in_flight_;
    now_ = now;
}

/// Returns the run's cost.
double CutSearch::retire(const Run& run, double now) {
    advance_to(now);
    const double cost = charged_cost_ - run.start_cost;
    work_in_flight_ -= run.work;
    if (run.streak == streak_.number) --streak_.in_flight;
    // Starting from zero again keeps rounding errors from piling up.
    if (--runs_in_flight_ == 0) work_in_flight_ = charged_cost_ = 0;
    return cost;
}

int CutSearch::choose(double work, double budget_seconds) const {
    // A trial was priced by its first run, and does not pass on to one that is much larger.
    if (streak_.cut != best_ && work > tuning::cold_factor * streak_.first_work &&
        work * cost_of(best_) > budget_seconds)
        return best_;
    if (streak_.samples < samples_of_trial) return streak_.cut;
    // What looks better than the best is followed up, until it has won or lost.
    if (streak_.cut != best_) return cost_of(streak_.cut) * tuning::tie_factor < cost_of(best_) ? streak_.cut : best_;
    std::optional<Option> option = find_hopeful();
    if (!option || option->expected_cost >= cost_of(best_)) {
        if (const std::optional<Option> untried = find_untried()) option = untried;
    }
    if (!option) return best_;
    const int runs = samples_of_trial * (2 * runs_in_flight_ + 1);
    const double price = (option->expected_cost - cost_of(best_)) * work * runs;
    return price <= std::max(budget_seconds, 0.0) ? option->cut : best_;
}

/// Of those that were tried and might win by now, the one that is expected to, or else the most hopeful.
std::optional<CutSearch::Option> CutSearch::find_hopeful() const {
    std::optional<Option> found;
    double least_hope = cost_of(best_) / tuning::tie_factor;
    for (const auto& [cut, estimate] : costs_) {
        if (cut == best_) continue;
        if (cost_of(cut) * tuning::tie_factor < cost_of(best_)) return Option{cut, cost_of(cut)};
        if (estimate.hope(now_) >= least_hope) continue;
        least_hope = estimate.hope(now_);
        found = {cut, std::max(cost_of(cut), cost_of(best_) * tuning::tie_factor)};
    }
    return found;
}

/// An earlier cut takes work from the accelerators and gives the CPU far more, so the cost falls gently from the last
/// cut down to one lowest point, and then rises steeply. The search therefore comes from the late side, by halves.
std::optional<CutSearch::Option> CutSearch::find_untried() const {
    const auto first = costs_.upper_bound(no_cut);
    if (stage_count_ < 2) return std::nullopt;
    if (first == costs_.end()) return Option{stage_count_ - 1, cost_of(best_) * tuning::cold_factor};
    const auto cost = [&](const auto& entry) { return cost_of(entry.first); };
    const auto cheapest = std::ranges::min_element(first, costs_.end(), {}, cost);
    const double expected = std::max(cost(*cheapest), cost_of(best_) * tuning::tie_factor);
    // The late cuts differ by less than the noise, which must not stop the descent.
    if (first->first > 1 && cost(*first) <= tuning::tie_factor * cost(*cheapest))
        return Option{first->first / 2, expected};

    const int cut = cheapest->first;
    const int earlier = cheapest == first ? cut : std::prev(cheapest)->first;
    const int later = std::next(cheapest) == costs_.end() ? cut : std::next(cheapest)->first;
    if (std::max(cut - earlier, later - cut) < 2) return std::nullopt;
    return Option{cut - earlier > later - cut ? (earlier + cut + 1) / 2 : (cut + later) / 2, expected};
}

}  // namespace tandem::detail
