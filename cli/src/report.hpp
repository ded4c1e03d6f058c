#pragma once

#include <tandem/devices/power.hpp>
#include <tandem/haar/batch_detector.hpp>
#include <tandem/lab/device_check.hpp>

#include <string>
#include <vector>

namespace tandem::cli {

struct DeviceReport {
    std::vector<DeviceInfo> devices;
    std::vector<MissingDevice> missing;
    /// By device number.
    std::vector<DevicePower> power;
    /// Empty unless they were asked for.
    std::vector<lab::DeviceCheck> checks = {};
};

struct PictureReport {
    std::string file;
    haar::PictureResult result;
};

/// One line, without its end, that names the picture which has failed and says why.
std::string failure_message(const PictureReport& report);

/// The same for a picture that was searched though its end is missing.
std::string missing_end_message(const PictureReport& report);

// Whole lines for a person, safe to show on a terminal. A picture that has failed has none.
std::string as_text(const DeviceReport& report);
std::string as_text(const PictureReport& report);

// One line of ASCII each, with U+FFFD for bytes that are not UTF-8.
std::string as_json(const DeviceReport& report);
std::string as_json(const PictureReport& report);

}  // namespace tandem::cli
