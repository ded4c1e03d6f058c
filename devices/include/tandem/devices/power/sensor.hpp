#pragma once

#include <tandem/devices/power.hpp>

#include <memory>

namespace tandem::detail {

/// The sensors of one device. A read may take milliseconds, and leaves out what it cannot get. One thread at a time.
class Sensor {
public:
    virtual ~Sensor() = default;

    /// What seldom changes: the source, scope, highest clock, limit, governor and driver.
    virtual void describe(DevicePower& reading) = 0;
    virtual void read_clock(DevicePower& reading) = 0;
    virtual void read_energy(DevicePower& reading) = 0;
};

/// Throws Error, with the reason, if the device has none.
std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device, const PowerOptions& options);

}  // namespace tandem::detail
