#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/haar/detector.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace tandem::cli {

struct DeviceReport {
    std::vector<DeviceInfo> devices;
    std::vector<MissingDevice> missing;
};

struct PictureReport {
    std::filesystem::path file;
    haar::Size size;
    double median_ms = 0;
    haar::DetectResult result;
};

struct FailureReport {
    std::filesystem::path file;
    std::string error;
};

// Whole lines for a person, safe to show on a terminal.
std::string as_text(const DeviceReport& report);
std::string as_text(const PictureReport& report);

// One line of ASCII each, with U+FFFD for bytes that are not UTF-8.
std::string as_json(const DeviceReport& report);
std::string as_json(const PictureReport& report);
std::string as_json(const FailureReport& report);

}  // namespace tandem::cli
