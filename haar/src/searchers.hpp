#pragma once

#include "search_job.hpp"

#include <tandem/devices/device_info.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// The devices that share a search, and the rows of a tile that suit them all, for a step of 1 and of 2.
struct Searchers {
    DeviceSet devices;
    int tile_rows[2] = {};

    DeviceSet accelerators() const { return devices.without(cpu_device); }
};

/// Leaves out a device whose scratch cannot hold one row of windows. Only the model's part of `settings` counts.
/// Throws UsageError if only accelerators may search and there is none, and Error if all were left out.
Searchers choose_searchers(const std::vector<DeviceInfo>& devices, const SearchSettings& settings, std::int64_t windows,
                           bool accelerators_only);

}  // namespace tandem::haar
