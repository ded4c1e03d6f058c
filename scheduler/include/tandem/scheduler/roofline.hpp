#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/scheduler/operation.hpp>

#include <limits>
#include <optional>
#include <vector>

namespace tandem::detail {

/// How the rate of one kind of dispatch depends on the speed that its devices are set to. A device's rate grows with
/// its speed up to a limit of its own, such as its memory's; devices that share the host's memory also have one
/// together. A limit is assumed only once a run has met it, so a setting that might be better gets tried.
class Roofline {
public:
    static constexpr double unlimited = std::numeric_limits<double>::infinity();

    /// What one device showed in one run.
    struct Sample {
        DeviceId device;
        Setting setting;
        /// Work per second of computing, and the part of the time in which it computed.
        double rate;
        double duty;
        bool shares_memory;
    };

    /// In the order of the devices.
    void observe(std::vector<Sample> samples);

    int measurements(DeviceId device) const { return device < std::ssize(fits_) ? fits_[device].measurements : 0; }
    /// Only for a device that has been measured.
    double rate(DeviceId device, Setting setting) const;
    /// The most that it has shown, at any setting.
    double best_rate(DeviceId device) const { return fits_[device].best_rate; }
    double shared_limit() const { return shared_limit_; }

private:
    /// The latest result at one combination of speeds.
    struct Run {
        std::vector<Sample> samples;
        bool was_contradicted = false;

        /// Of the devices that share memory, if there are several.
        std::optional<double> shared_rate() const;
    };

    struct Fit {
        int measurements = 0;
        double rate_per_speed = 0;
        double rate_per_units = 0;
        double best_rate = 0;
        double limit = unlimited;
        /// No run has shown how little speed its best rate needs.
        bool may_need_less = false;
        /// Nor how few units.
        bool may_need_fewer = true;
        /// Every run has had it at the limit of the shared memory.
        bool was_always_crowded = true;
    };

    bool merge(Run& run, Run& earlier) const;
    void forget_devices_of(const Run& run);
    void fit();
    void find_limits();

    /// Oldest first.
    std::vector<Run> runs_;
    std::vector<Fit> fits_;
    double shared_limit_ = unlimited;
};

}  // namespace tandem::detail
