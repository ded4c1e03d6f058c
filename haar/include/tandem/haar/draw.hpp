#pragma once

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image.hpp>

#include <span>

namespace tandem::haar {

/// An `rgb` copy of the image with a green outline along the inside of each box. Larger images get thicker lines, and
/// what lies outside the image is left out. Throws UsageError for a malformed view.
Image draw_detections(ImageView image, std::span<const Detection> detections);

}  // namespace tandem::haar
