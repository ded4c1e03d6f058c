#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace tandem::detail {

/// Finds where a cascade is best cut between the accelerators and the CPU, from the times of its real runs.
///
/// A *cut* k, from 1 to the number of stages less one, gives the first k stages to the accelerators and the others to
/// the CPU. Most runs take the best choice so far, which at first is `no_cut`; a few are trials of another. The caller
/// tells the time, in seconds on any clock that never goes back. Runs may overlap, and what is minimised is then the
/// time that the whole stream takes, not that of one run.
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

    /// `work` is above 0, in any unit that a run's time is about proportional to.
    Run begin(double work, double now_seconds);
    void end(const Run& run, double now_seconds);
    /// The run has ended without a result. If it was a trial, that counts against its cut.
    void fail(const Run& run, double now_seconds);

    int best() const { return best_; }

private:
    /// The latest *costs* of one choice, in seconds per unit of work. Runs that overlap sway each other's times, so
    /// each sample is the mean of a batch of as many runs as are in flight.
    class Samples {
    public:
        void add(double cost, double work, int batch_size);
        std::size_t size() const { return costs_.size(); }
        double nth_lowest(std::size_t rank) const;
        /// Of two in the middle, the lower: disturbances only ever add time.
        double median() const { return nth_lowest((size() - 1) / 2); }

    private:
        std::vector<double> costs_;
        double batch_seconds_ = 0;
        double batch_work_ = 0;
        int batch_runs_ = 0;
    };

    struct Trial {
        int cut;
        /// Tells its runs from those that an earlier trial of the same cut has left in flight.
        std::uint64_t first_streak;
        Samples costs = {};
        int runs_in_flight = 0;
        /// Its latest run was bearable, so all runs take its cut until it is judged. Else it gets one at a time.
        bool takes_all_runs = false;
    };

    void advance_to(double now_seconds);
    double retire(const Run& run, double now_seconds);
    bool is_of_trial(const Run& run) const;
    double best_cost() const { return best_costs_.median(); }
    double debt_limit_seconds() const;
    bool can_afford_trial(double work) const;
    int choose(double work);
    std::optional<int> next_candidate() const;
    void observe_best(double cost, double work);
    void observe_trial(double cost, double work, bool is_unmixed);
    void judge_trial();
    void forget_round();

    int stage_count_;
    int best_ = no_cut;
    Samples best_costs_;

    /// Time is charged to the runs in flight in proportion to their work, so a run costs what this grows by meanwhile.
    double charged_cost_ = 0;
    double now_seconds_ = 0;
    double work_in_flight_ = 0;
    int runs_in_flight_ = 0;
    int most_in_flight_ = 1;
    double typical_work_ = 0;

    /// A *streak* is consecutive runs with one cut. Only a run that overlaps no other streak shows what its cut costs.
    std::uint64_t streak_ = 0;
    int streak_cut_ = no_cut;
    int streak_in_flight_ = 0;

    /// A *round* is one search over the cuts. This holds the cost of each choice that it has judged.
    std::map<int, double> round_;
    std::optional<Trial> trial_;
    bool has_drifted_ = false;
    /// `no_cut` was measured only in the first runs, while the split was still being learnt.
    bool doubts_no_cut_ = true;
    /// Ordinary runs since the round ended, and the rounds in a row that have found nothing new.
    int rested_runs_ = 0;
    int idle_rounds_ = 0;

    /// What trials have lost and ordinary runs have not yet paid for, and the runs that trials may still slow.
    double debt_seconds_ = 0;
    double spare_runs_ = 0;
};

}  // namespace tandem::detail
