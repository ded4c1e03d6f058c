#pragma once

#include "plan/plan.hpp"

#include <tandem/haar/detector.hpp>

#include <span>
#include <vector>

namespace tandem::haar {

/// What the windows that passed every stage amount to: grouped unless `min_neighbors` is 0, cut to the image, sorted.
std::vector<Detection> to_detections(std::span<const Survivors> found, const Plan& plan, Size image, int min_neighbors);

}  // namespace tandem::haar
