#pragma once

#include <tandem/devices/device_info.hpp>

#include <optional>

namespace tandem {

/// What the dispatches of a runtime or a queue are planned for: `least_energy`, or `least_time.within(150)`.
/// Energy is that of the devices in the runtime's list, whether they work or are idle.
struct Objective {
    enum class Goal { time, energy, energy_delay };

    Goal goal = Goal::time;
    /// The most that `budget_devices` may draw together, as a mean over about a second.
    std::optional<double> budget_watts = {};
    DeviceSet budget_devices = DeviceSet::all();

    /// The same goal under a budget. A runtime or queue that is given it throws UsageError unless `watts` is above 0.
    [[nodiscard]] constexpr Objective within(double watts, DeviceSet devices = DeviceSet::all()) const {
        return {goal, watts, devices};
    }

    friend constexpr bool operator==(const Objective&, const Objective&) = default;
};

/// The default: finish soonest, whatever energy that takes.
inline constexpr Objective least_time{Objective::Goal::time};
/// The fewest joules, even if that takes longer.
inline constexpr Objective least_energy{Objective::Goal::energy};
/// Energy times time.
inline constexpr Objective least_energy_delay{Objective::Goal::energy_delay};

namespace detail {

/// Whether power has any say in it.
constexpr bool weighs_power(const Objective& objective) {
    return objective.goal != Objective::Goal::time || objective.budget_watts.has_value();
}

/// Throws UsageError unless a budget is a number above 0.
void validate(const Objective& objective);

}  // namespace detail
}  // namespace tandem
