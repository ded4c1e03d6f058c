#pragma once

#include <tandem/scheduler/choice.hpp>
#include <tandem/scheduler/cost_model.hpp>
#include <tandem/scheduler/objective.hpp>
#include <tandem/scheduler/power_model.hpp>
#include <tandem/scheduler/split.hpp>

#include <deque>
#include <span>
#include <vector>

namespace tandem::detail {

/// Plans the dispatches whose objective weighs power: their split, the CPU's active cores, each device's pace and,
/// where they can be set, the clocks. Times are seconds on any one clock.
///
/// The plan follows from models, which are never quite right. A budget is held all the same, since the energy that was
/// really used is entered in an account, and the next plans aim lower by the debt.
class Governor {
public:
    struct Dispatch {
        Objective objective;
        /// The devices whose energy counts.
        DeviceSet counted;
        CostModel::Subject subject;
        Split::Terms terms;
        /// Those that `situation` refers to. Their times are replaced by those at the chosen settings.
        std::span<Candidate> candidates;
        Situation situation;
        /// The devices whose data lies in the host's memory.
        DeviceSet sharing_memory;
        /// What a trial may cost.
        double budget_seconds;
    };

    void add_device(const DeviceInfo& device);
    /// `knows_idle`: that figure is no guess.
    void assume(DeviceId device, PowerDraw draw, bool knows_idle) { model_.assume(device, draw, knows_idle); }
    /// The clocks that may be asked for, rising, in parts of the highest. Empty: none.
    void set_clock_levels(DeviceId device, std::vector<double> levels) { devices_[device].levels = std::move(levels); }

    /// The clock that a device really has, whether or not it was asked for.
    void note_clock(DeviceId device, double clock, double now);
    void note_energy(DeviceSet devices, double counter_joules, double now);

    /// Begins the split. Unless it rebalances, `weights` are its shares. The caller should then see to the clocks in
    /// the split's operations.
    Choice plan(const Dispatch& dispatch, std::vector<double>& weights, double now, Split& split);
    /// For the chunks of those splits. `seconds` is the time that one computed.
    void begin_chunk(DeviceId device, const Operation& operation, double now) {
        model_.begin_chunk(device, {devices_[device].clock, operation.setting.units}, operation.computing_part, now);
    }
    void end_chunk(DeviceId device, double seconds, double now);

    /// For a split that has succeeded.
    void note_end(const CostModel::Subject& subject, const Split& split, DeviceSet sharing_memory, double now) const;

private:
    class Search;

    struct Device {
        int units = 1;
        std::vector<double> levels = {};
        double clock = 1;
        /// The clock, summed over time up to its last change.
        double cycles = 0;
        double change_time = 0;

        double cycles_at(double now) const { return cycles + clock * (now - change_time); }
    };

    struct Budget {
        /// What the latest plan asks of a device, if pacing does not hold it back.
        struct Use {
            Setting setting = {};
            double duty = 0;
            Pace pace = {};
        };

        double watts;
        DeviceSet devices;
        /// When the account was last brought up to date, and what the devices had used by then.
        double time;
        double joules;
        double credit_joules = 0;
        /// By device. A deque, since splits point into it.
        std::deque<Use> uses = {};
    };

    double mean_clock(const Split& split, std::size_t slot, double now) const;
    void note_mix(const CostModel::Subject& subject, const Split& split, double now) const;
    void note_throttling(Experience& experience, const Split& split, double now) const;
    Budget& budget_for(double watts, DeviceSet devices, double now);
    double spare_watts(Budget& budget, double now);
    void set_paces(Budget& budget, double now);

    PowerModel model_;
    std::vector<Device> devices_;
    std::deque<Budget> budgets_;
};

}  // namespace tandem::detail
