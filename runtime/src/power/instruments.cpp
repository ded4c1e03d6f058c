#include "power/instruments.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/scheduler/governor.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// Few kernels reach a device's power limit.
constexpr double usual_part_of_limit = 0.7;
constexpr double least_clock = 0.02;

}  // namespace

Instruments::Instruments(DeviceInfo device, const PowerOptions& options, const WarningHandler& warn)
    : device_(std::move(device)), options_(options), warn_(warn), description_{.device = device_.id} {
    try {
        sensor_ = open_sensor(device_, options);
        sensor_->describe(description_);
    } catch (const Error& error) {
        description_.missing = error.what();
    }
}

DevicePower Instruments::read() {
    if (!sensor_) return description_;
    DevicePower reading{.device = device_.id};
    sensor_->describe(reading);
    sensor_->read_clock(reading);
    sensor_->read_energy(reading);
    sums_samples_ = reading.is_estimate;
    return reading;
}

std::optional<double> Instruments::read_joules() {
    DevicePower reading;
    if (sensor_) sensor_->read_energy(reading);
    return reading.joules;
}

double Instruments::highest_hertz() const {
    const std::optional<HeldKnob>& clock = knobs_[static_cast<int>(KnobKind::clock)];
    return std::max(description_.highest_clock_hertz.value_or(0), clock ? clock->levels().back() : 0);
}

double Instruments::read_clock(bool seems_idle) {
    DevicePower reading;
    if (sensor_) sensor_->read_clock(reading);
    if (reading.clock_hertz && !reading.is_idle.value_or(seems_idle)) {
        working_hertz_ = reading.clock_hertz;
    } else if (reading.allowed_clock_hertz != allowed_hertz_) {
        working_hertz_ = reading.allowed_clock_hertz;
    }
    allowed_hertz_ = reading.allowed_clock_hertz;
    if (!working_hertz_ || !(highest_hertz() > 0)) return 1;
    return std::max(*working_hertz_ / highest_hertz(), least_clock);
}

std::optional<Instruments::Expectation> Instruments::expected_draw(bool seems_idle) {
    const DevicePower reading = read();
    if (!sensor_ || options_.assumed.contains(device_.name) || reading.scope == EnergyScope::whole_chip)
        return std::nullopt;
    PowerDraw draw = hardware::draw_of(device_);
    if (reading.limit_watts > 0.0) draw.busy_watts = usual_part_of_limit * *reading.limit_watts;
    const bool knows_idle = reading.watts && *reading.watts < draw.busy_watts / 2 && seems_idle;
    draw.idle_watts = knows_idle ? *reading.watts : std::min(draw.idle_watts, draw.busy_watts / 3);
    return Expectation{draw, knows_idle};
}

template <class Action>
void Instruments::attempt(KnobKind kind, const char* outcome, Action action) {
    try {
        action(knob(kind));
    } catch (const Error& error) {
        knob(kind).reset();
        warn_(std::string{kind == KnobKind::clock ? "the clock of " : "the power limit of "} + device_.name + outcome +
              error.what());
    }
}

void Instruments::take_knobs() {
    for (const KnobKind kind : {KnobKind::clock, KnobKind::limit}) {
        const bool is_allowed =
            kind == KnobKind::clock ? options_.may_set_clocks : options_.may_set_limits && device_.id != cpu_device;
        if (is_allowed) attempt(kind, " cannot be set: ", [&](auto& held) { held.emplace(device_, kind, options_); });
    }
}

std::vector<double> Instruments::clock_levels() const {
    const std::optional<HeldKnob>& clock = knobs_[static_cast<int>(KnobKind::clock)];
    std::vector<double> levels = clock ? clock->levels() : std::vector<double>{};
    for (double& level : levels) level = std::max(level / highest_hertz(), least_clock);
    return levels;
}

void Instruments::set_clock(double clock) {
    if (!knob(KnobKind::clock)) return;
    attempt(KnobKind::clock, " cannot be set: ", [&](std::optional<HeldKnob>& held) {
        const auto distance = [&](double level) { return std::abs(level - clock * highest_hertz()); };
        const double level = *std::ranges::min_element(held->levels(), {}, distance);
        level == held->levels().back() ? held->put_back() : held->set(level);
        working_hertz_ = level;
    });
}

void Instruments::set_limit(std::optional<double> watts) {
    if (!knob(KnobKind::limit)) return;
    attempt(KnobKind::limit, " cannot be set: ", [&](std::optional<HeldKnob>& held) {
        const bool is_lower = watts && *watts < held->levels().back();
        is_lower ? held->set(std::max(*watts, held->levels().front())) : held->put_back();
    });
}

void Instruments::release_knobs() {
    for (const KnobKind kind : {KnobKind::clock, KnobKind::limit}) {
        attempt(kind, " was not put back: ", [](std::optional<HeldKnob>& held) {
            if (held) held->put_back();
            held.reset();
        });
    }
}

}  // namespace tandem::detail
