#pragma once

#include "search_job.hpp"

#include <tandem/devices/device_info.hpp>

#include <vector>

namespace tandem::haar {

/// The devices that share a search, and the tallest tiles that all of them have the scratch for.
struct Searchers {
    DeviceSet devices;
    int tile_rows = 0;
};

/// Leaves out a device whose scratch cannot hold one row of windows. Only the model's part of `settings` counts.
/// Throws UsageError if only accelerators may search and there is none, and Error if all were left out.
Searchers choose_searchers(const std::vector<DeviceInfo>& devices, const SearchSettings& settings,
                           bool accelerators_only);

}  // namespace tandem::haar
