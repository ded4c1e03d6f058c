#pragma once

#include <tandem/haar/detector.hpp>

#include <vector>

namespace tandem::haar {

/// Merges the boxes of similar windows as OpenCV's `groupRectangles` does, and drops the groups that are too small or
/// lie inside a stronger one. A wider box must never be less high, as holds for the windows of one pyramid.
/// The time grows with the number of boxes, not with its square.
std::vector<Detection> group_boxes(const std::vector<Detection>& boxes, int min_neighbors);

}  // namespace tandem::haar
