#include <tandem/scheduler/cut_search.hpp>

#include <algorithm>
#include <iterator>
#include <limits>

namespace tandem::detail {
namespace {

/// A trial can lose after two samples, since the first may have paid for a change of plan, and needs five to win.
constexpr std::size_t samples_to_lose = 2;
constexpr std::size_t samples_to_win = 5;
/// Costs within this factor of each other count as equal.
constexpr double tie_factor = 1.03;
/// A cut that is slower than the best choice by this factor is not worth measuring well.
constexpr double hopeless_factor = 4;
/// Once the best choice has changed its cost by this factor, what is known of the others is stale too.
constexpr double stale_factor = 1.25;

/// Trials may lose this part of the time, and run ahead of that by the time of so many runs for each in flight.
constexpr double trial_time_share = 0.03;
constexpr double debt_limit_runs = 8;
/// Trials slow one run in three at most, which leaves the median alone. They wait for four spare runs for each in
/// flight, so the first eight runs are never trials.
constexpr double spare_runs_per_run = 0.5;
constexpr double spare_runs_for_trial = 4;
/// A trial on an item that is this much larger than usual could lose too much at once.
constexpr double outsize_factor = 4;
constexpr double typical_work_weight = 1.0 / 8;

/// The runs between rounds. They double while the rounds find nothing new.
constexpr int shortest_rest_runs = 256;
constexpr int most_rest_doublings = 4;

using Costs = std::map<int, double>;

/// An untried cut next to `centre`: half way to 0 if no earlier cut is known, else half way across the wider gap.
std::optional<int> untried_beside(const Costs& known, Costs::const_iterator centre) {
    const int cut = centre->first;
    const int earlier = centre == known.begin() ? CutSearch::no_cut : std::prev(centre)->first;
    const int later = std::next(centre) == known.end() ? cut : std::next(centre)->first;
    if (earlier == CutSearch::no_cut && cut > 1) return cut / 2;
    if (std::max(cut - earlier, later - cut) < 2) return std::nullopt;
    return cut - earlier > later - cut ? (earlier + cut + 1) / 2 : (cut + later) / 2;
}

}  // namespace

void CutSearch::Samples::add(double cost, double work, int batch_size) {
    batch_seconds_ += cost * work;
    batch_work_ += work;
    if (++batch_runs_ < batch_size) return;
    if (costs_.size() == samples_to_win) costs_.erase(costs_.begin());
    costs_.push_back(batch_seconds_ / batch_work_);
    batch_seconds_ = batch_work_ = batch_runs_ = 0;
}

double CutSearch::Samples::nth_lowest(std::size_t rank) const {
    std::vector<double> sorted = costs_;
    std::ranges::sort(sorted);
    return sorted[rank];
}

CutSearch::Run CutSearch::begin(double work, double now_seconds) {
    advance_to(now_seconds);
    most_in_flight_ = std::max(most_in_flight_, runs_in_flight_ + 1);
    const int cut = choose(work);
    if (cut != streak_cut_ || (trial_ && trial_->first_streak > streak_)) {
        ++streak_;
        streak_cut_ = cut;
        streak_in_flight_ = 0;
    }
    typical_work_ = typical_work_ == 0 ? work : typical_work_ + typical_work_weight * (work - typical_work_);
    work_in_flight_ += work;
    ++runs_in_flight_;
    ++streak_in_flight_;
    return {cut, work, charged_cost_, streak_, streak_in_flight_ == runs_in_flight_};
}

void CutSearch::end(const Run& run, double now_seconds) {
    const double cost = retire(run, now_seconds);
    const bool is_unmixed = run.began_among_its_kind && run.streak == streak_;
    if (run.cut == best_ && is_unmixed) return observe_best(cost, run.work);

    // A trial also slows the runs beside it, so what they lose is part of its price.
    const double lost_seconds = (cost - best_cost()) * run.work;
    debt_seconds_ += lost_seconds;
    if (lost_seconds > 0) --spare_runs_;
    if (is_of_trial(run)) observe_trial(cost, run.work, is_unmixed);
}

void CutSearch::fail(const Run& run, double now_seconds) {
    retire(run, now_seconds);
    if (!is_of_trial(run)) return;
    --spare_runs_;
    observe_trial(std::numeric_limits<double>::infinity(), run.work, false);
}

void CutSearch::advance_to(double now_seconds) {
    if (work_in_flight_ > 0) charged_cost_ += (now_seconds - now_seconds_) / work_in_flight_;
    now_seconds_ = now_seconds;
}

/// Returns the run's cost.
double CutSearch::retire(const Run& run, double now_seconds) {
    advance_to(now_seconds);
    const double cost = charged_cost_ - run.start_cost;
    work_in_flight_ -= run.work;
    if (run.streak == streak_) --streak_in_flight_;
    // Starting from zero again keeps rounding errors from piling up.
    if (--runs_in_flight_ == 0) work_in_flight_ = charged_cost_ = 0;
    return cost;
}

bool CutSearch::is_of_trial(const Run& run) const {
    return trial_ && run.cut == trial_->cut && run.streak >= trial_->first_streak;
}

double CutSearch::debt_limit_seconds() const {
    return debt_limit_runs * most_in_flight_ * typical_work_ * best_cost();
}

bool CutSearch::can_afford_trial(double work) const {
    return spare_runs_ >= spare_runs_for_trial * most_in_flight_ && debt_seconds_ <= debt_limit_seconds() &&
           work <= outsize_factor * typical_work_;
}

int CutSearch::choose(double work) {
    if (!trial_ || !trial_->takes_all_runs) {
        if (!can_afford_trial(work) || (trial_ && trial_->runs_in_flight > 0)) return best_;
    }
    if (!trial_) {
        round_.try_emplace(best_, best_cost());
        const std::optional<int> candidate = next_candidate();
        if (!candidate) return best_;
        trial_ = Trial{*candidate, streak_ + 1};
    }
    ++trial_->runs_in_flight;
    return trial_->cut;
}

/// An earlier cut takes work from the accelerators and gives the CPU far more, so the cost falls gently from the last
/// cut down to one lowest point, and then rises steeply. The search therefore comes from the late side.
std::optional<int> CutSearch::next_candidate() const {
    if (!round_.contains(no_cut)) return no_cut;
    const int last_cut = stage_count_ - 1;
    if (last_cut < 1) return std::nullopt;
    if (!round_.contains(last_cut)) return last_cut;

    const auto first = round_.upper_bound(no_cut);
    const auto cheapest = std::ranges::min_element(first, round_.end(), {}, &Costs::value_type::second);
    const std::optional<int> last = doubts_no_cut_ && best_ != no_cut ? std::optional{no_cut} : std::nullopt;
    if (cheapest->second > hopeless_factor * best_cost()) return last;
    // The late cuts differ by less than the noise, which must not stop the descent.
    const auto ties = [&](const Costs::value_type& cut) { return cut.second <= tie_factor * cheapest->second; };
    if (const std::optional<int> cut = untried_beside(round_, std::find_if(first, cheapest, ties))) return cut;
    const std::optional<int> cut = untried_beside(round_, cheapest);
    return cut ? cut : last;
}

void CutSearch::observe_best(double cost, double work) {
    best_costs_.add(cost, work, most_in_flight_);
    spare_runs_ = std::min(spare_runs_ + spare_runs_per_run, spare_runs_for_trial * most_in_flight_);
    if (best_costs_.size() == 0) return;
    const double usual_cost = best_cost();
    debt_seconds_ = std::max(0.0, debt_seconds_ - trial_time_share * usual_cost * work);
    if (round_.empty()) return;

    const double judged_cost = round_.at(best_);
    has_drifted_ |= usual_cost > stale_factor * judged_cost || judged_cost > stale_factor * usual_cost;
    // Even a stale round is finished, or noise could keep every round from getting to the early cuts.
    if (trial_ || next_candidate()) return;
    if (has_drifted_ || ++rested_runs_ >= shortest_rest_runs << idle_rounds_) forget_round();
}

void CutSearch::forget_round() {
    idle_rounds_ = has_drifted_ ? 0 : std::min(idle_rounds_ + 1, most_rest_doublings);
    has_drifted_ = false;
    rested_runs_ = 0;
    most_in_flight_ = runs_in_flight_ + 1;
    round_.clear();
}

void CutSearch::observe_trial(double cost, double work, bool is_unmixed) {
    const bool is_hopeless = cost > hopeless_factor * best_cost();
    --trial_->runs_in_flight;
    trial_->takes_all_runs = !is_hopeless && debt_seconds_ <= 2 * debt_limit_seconds();
    if (is_unmixed || is_hopeless) trial_->costs.add(cost, work, is_hopeless ? 1 : most_in_flight_);
    if (trial_->costs.size() >= samples_to_lose) judge_trial();
}

void CutSearch::judge_trial() {
    const Samples& costs = trial_->costs;
    const double cost_to_beat = best_cost() / tie_factor;
    if (costs.median() < cost_to_beat) {
        if (costs.size() < samples_to_win) return;
        // All samples but one must win, so that a lucky stretch of easy items does not.
        if (costs.nth_lowest(samples_to_win - 2) < cost_to_beat) {
            best_ = trial_->cut;
            best_costs_ = costs;
            idle_rounds_ = 0;
        }
    }
    round_[trial_->cut] = costs.median();
    doubts_no_cut_ &= trial_->cut != no_cut;
    trial_.reset();
}

}  // namespace tandem::detail
