#pragma once

#include <tandem/devices/power.hpp>
#include <tandem/scheduler/operation.hpp>

#include <array>
#include <optional>
#include <vector>

namespace tandem::detail {

/// What the devices draw. Each draws `idle` watts, and while it works `units * (a * clock + b * clock^3)` more: the
/// second term is the voltage, which rises with the clock.
///
/// Energy sensors are slow and may cover several devices, so no chunk is measured alone. But the energy between two
/// readings is linear in the coefficients, and a Kalman filter learns them from that. Work that the model is not told
/// of counts as idle power. Times are seconds on any one clock.
class PowerModel {
public:
    /// Adds the device, or forgets what has been learnt of it.
    void assume(DeviceId device, PowerDraw draw, bool knows_idle);

    double idle_watts(DeviceSet devices) const;
    /// Above idle.
    double working_watts(DeviceId device, Setting setting) const;

    /// Between these calls the device counts as working for a part of the time, until `seconds` says for how long it
    /// really did.
    void begin_chunk(DeviceId device, Setting setting, double working_part, double now);
    void end_chunk(DeviceId device, double seconds, double now);
    void set_clock(DeviceId device, double clock, double now);

    /// A reading of the counter that covers `devices`.
    void observe(DeviceSet devices, double counter_joules, double now);

    /// What they have used so far: as measured up to the last reading, and as modelled since.
    double joules(DeviceSet devices, double now);

private:
    static constexpr std::size_t terms = 3;
    using Terms = std::array<double, terms>;

    struct Device {
        Terms prior = {};
        bool knows_idle = false;
        Terms coefficients = {};
        /// What each coefficient is multiplied with, since the last reading.
        Terms exposure = {};
        double settled_joules = 0;
        /// Only of the first device that a counter covers.
        std::optional<double> counter_joules = {};

        Setting setting = {};
        double working_part = 1;
        int chunks = 0;
        /// The working time that has been counted since a chunk last ended.
        double counted_seconds = 0;
        std::optional<double> time = {};

        void add_work(double seconds);
        void advance_to(double now);
        double modelled_joules() const;
    };

    bool has(DeviceId device) const { return device < std::ssize(devices_); }
    double& covariance(std::size_t row, std::size_t column) {
        return covariance_[row * terms * devices_.size() + column];
    }
    double prior_variance(std::size_t index) const;
    void learn(const std::vector<std::size_t>& indices, double modelled_joules, double error_joules, double seconds);

    std::vector<Device> devices_;
    /// Of all coefficients, by `terms * device + term`.
    std::vector<double> covariance_;
};

}  // namespace tandem::detail
