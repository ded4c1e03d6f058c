#pragma once

#include <tandem/scheduler/estimate.hpp>

#include <cstdint>
#include <map>
#include <optional>

namespace tandem::detail {

/// Finds where a cascade is best cut between the accelerators and the CPU, from the times of its real runs.
///
/// A *cut* k, from 1 to the number of stages less one, gives the first k stages to the accelerators and the others to
/// the CPU. Most runs take the best choice so far, which at first is `no_cut`; a few are trials of another. The caller
/// tells the time, in seconds on a clock that starts at 0. Runs may overlap, and what is minimised is then the time
/// that the whole stream takes, not that of one run.
class CutSearch {
public:
    /// All stages run wherever the ordinary split puts an item.
    static constexpr int no_cut = 0;

    /// What `begin` hands out, to be passed to `end` or `fail` once. Only `cut` is for the caller.
    struct Run {
        int cut = no_cut;
        double work = 1;
        double start_cost = 0;
        std::uint64_t streak = 0;
        bool began_among_its_kind = true;
    };

    explicit CutSearch(int stage_count) : stage_count_(stage_count) {}

    /// `work` is above 0, in any unit that a run's time is about proportional to. `budget_seconds` is what trials may
    /// cost.
    Run begin(double work, double now, double budget_seconds);
    /// Returns what the run has lost to a trial.
    double end(const Run& run, double now);
    /// The run has ended without a result. If it was a trial, that counts against its cut.
    void fail(const Run& run, double now);

    int best() const { return best_; }

private:
    /// Runs that overlap sway each other's times, so a sample is the mean of as many runs as are in flight.
    struct Batch {
        double seconds = 0;
        double work = 0;
        int runs = 0;
    };

    /// Consecutive runs with one cut. Only a run that overlaps no other streak shows what its cut costs.
    struct Streak {
        std::uint64_t number = 0;
        int cut = no_cut;
        double first_work = 0;
        int in_flight = 0;
        int samples = 0;
        Batch batch = {};
    };

    struct Option {
        int cut;
        double expected_cost;
    };

    void advance_to(double now);
    double retire(const Run& run, double now);
    void give_up(int cut, double cost);
    double cost_of(int cut) const { return costs_.at(cut).value().value_or(never); }
    int choose(double work, double budget_seconds) const;
    std::optional<Option> find_untried() const;
    std::optional<Option> find_hopeful() const;

    int stage_count_;
    int best_ = no_cut;
    /// By cut, in seconds per unit of work.
    std::map<int, Estimate> costs_;
    Streak streak_;

    /// Time is charged to the runs in flight in proportion to their work, so a run costs what this grows by meanwhile.
    double charged_cost_ = 0;
    double now_ = 0;
    double work_in_flight_ = 0;
    int runs_in_flight_ = 0;
};

}  // namespace tandem::detail
