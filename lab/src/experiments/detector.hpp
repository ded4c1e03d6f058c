#pragma once

#include "testbed/testbed.hpp"

// The face detector as a subject. `photo` is as in Options. All but the first throw Error in a build without it.
namespace tandem::lab {

bool has_detector();

/// The cut that each run made.
using CutLog = std::vector<std::optional<int>>;

/// `log` may be null.
Subject detector(const std::filesystem::path& photo, std::optional<int> gpu_stages, CutLog* log);

int detector_stage_count();

/// What the first stages of the cascade cost on the devices here, for a simulation.
struct StageCosts {
    std::vector<Workload::Device> devices;
    Index pixels;
    Index windows;
    /// By number of stages and then by device, for a whole frame. Empty for a device that is no CPU or GPU.
    std::map<int, std::vector<std::optional<double>>> seconds;
};

StageCosts measure_stages(const std::filesystem::path& photo, std::span<const int> stage_counts,
                          const DeviceLists& devices);

}  // namespace tandem::lab
