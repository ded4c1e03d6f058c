#pragma once

#include <tandem/devices/power/knob.hpp>
#include <tandem/devices/power/sensor.hpp>
#include <tandem/runtime/runtime_options.hpp>

#include <array>
#include <memory>
#include <optional>

namespace tandem::detail {

/// The sensors and knobs of one device. Its calls may take milliseconds. One thread at a time.
class Instruments {
public:
    /// `options` and `warn` must outlive it.
    Instruments(DeviceInfo device, const PowerOptions& options, const WarningHandler& warn);

    const DeviceInfo& device() const { return device_; }
    bool has_sensor() const { return sensor_ != nullptr; }
    /// Whether its energy is right only if it is read all the time.
    bool sums_samples() const { return sums_samples_; }
    EnergyScope scope() const { return description_.scope; }

    DevicePower read();
    std::optional<double> read_joules();

    /// The clock at which it would work now, as a part of the highest. `seems_idle` is for a sensor that cannot tell.
    double read_clock(bool seems_idle);

    struct Expectation {
        PowerDraw draw;
        bool knows_idle;
    };
    /// What it will draw, if its sensor tells more of that than the governor can guess.
    std::optional<Expectation> expected_draw(bool seems_idle);

    /// Takes hold of the knobs that the options allow. A knob that fails, now or later, is let go with a warning.
    void take_knobs();
    /// In parts of the highest clock. Empty without that knob.
    std::vector<double> clock_levels() const;
    /// The nearest level to this part of the highest clock.
    void set_clock(double clock);
    /// None: as it was.
    void set_limit(std::optional<double> watts);
    void release_knobs();

private:
    std::optional<HeldKnob>& knob(KnobKind kind) { return knobs_[static_cast<int>(kind)]; }
    double highest_hertz() const;

    template <class Action>
    void attempt(KnobKind kind, const char* outcome, Action action);

    DeviceInfo device_;
    const PowerOptions& options_;
    const WarningHandler& warn_;
    std::unique_ptr<Sensor> sensor_;
    DevicePower description_;
    bool sums_samples_ = false;
    /// As last seen at work, and the ceiling then.
    std::optional<double> working_hertz_;
    std::optional<double> allowed_hertz_;
    std::array<std::optional<HeldKnob>, 2> knobs_;
};

}  // namespace tandem::detail
