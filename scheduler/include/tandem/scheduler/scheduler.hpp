#pragma once

#include <tandem/scheduler/choice.hpp>
#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/facts.hpp>
#include <tandem/scheduler/governor.hpp>
#include <tandem/scheduler/load.hpp>
#include <tandem/scheduler/outlook.hpp>

#include <array>
#include <utility>
#include <vector>

namespace tandem::detail {

/// How one dispatch is shared out. An object can be used for one after another.
struct Plan {
    /// For a dispatch that goes to one device with no questions asked, and from which nothing is learnt.
    void give_all(Index slices, const Candidate& candidate, const char* reason, double advantage = 0);

    /// Whether a device that starts while it runs could take work from it.
    bool can_be_joined() const { return foresight && rebalances && (situation.divisible || split.can_hand_over()); }

    Split split;
    /// It has no kernel if nothing is learnt.
    CostModel::Subject subject;
    /// What is expected of each device, and what may be hoped.
    std::vector<Candidate> candidates;
    std::vector<Candidate> hopes;
    Situation situation;
    std::vector<double> weights;
    Choice choice;
    bool is_governed = false;
    /// Of its policy.
    bool rebalances = false;
    bool may_try = false;
    /// The last dispatch of its kind had other devices.
    bool is_cold = false;
    /// How much sooner an accelerator would compute it than the CPU.
    double advantage_seconds = 0;
    /// Only if it expects devices.
    std::optional<Foresight> foresight;
    /// What it has added to the load of each device that it was planned for.
    std::vector<std::pair<DeviceId, double>> booked_seconds;
};

/// Whether a job that would keep one thread busy for so long is better left to one.
constexpr bool is_too_brief_to_share(double busy_seconds, bool finds_threads_awake) {
    return busy_seconds < (finds_threads_awake ? hardware::sharing_seconds : tuning::brief_seconds);
}

/// Plans dispatches from the facts that it is given, and learns from how they went. It has no thread and no clock:
/// times are seconds on any one. One thread at a time.
class Scheduler {
public:
    explicit Scheduler(CostModel stored = {}, double start_time = 0) : costs(std::move(stored)), trials(start_time) {}

    void add_device(const DeviceInfo& info);

    /// Throws Error if the policy's weights are unusable, and what the policy throws.
    void plan(const Facts& facts, const Policy& policy, double now, Plan& plan);
    /// The same in three steps, for a caller that asks a user's policy under no lock. The second is for any thread.
    void assess(const Facts& facts, double now, Plan& plan);
    static void ask(const Facts& facts, const Policy& policy, Plan& plan);
    void decide(const Facts& facts, double now, Plan& plan);

    /// Lets the devices of `facts` that a running plan does not know take work from it.
    void admit(const Facts& facts, double now, Plan& plan);

    /// A plan is carried out between these two calls. Only a plan from `give_all` needs the clock. The second
    /// returns what a trial has cost.
    void note_start(Plan& plan, double (*clock)() = nullptr);
    double note_end(const Plan& plan, bool has_failed, DeviceSet sharing_memory, double now);

    /// The slices that `device` is likely to get of a dispatch that has to wait: those that it had the last time. Only
    /// the kernel, its size and its work are read of `facts`.
    Range likely_slices(const Facts& facts, DeviceId device);
    /// When the first of the busy accelerators below `end` should be done, or 0.
    double due_time(DeviceId end) const;

    CostModel costs;
    Governor governor;
    TrialBudget trials;

private:
    // assessment.cpp
    void estimate_computing(const Facts& facts, Plan& plan) const;
    void account_for_chains(const Facts& facts, std::span<Candidate> candidates) const;
    Foresight foresee(const Facts& facts, const Candidate& cpu) const;

    // scheduler.cpp
    void learn(const Plan& plan, double seconds) const;

    std::array<Load, DeviceSet::capacity> loads_{};
};

}  // namespace tandem::detail
