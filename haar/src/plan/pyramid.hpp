#pragma once

#include "plan/tile.hpp"

#include <tandem/haar/detector.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// The image at one scale, and the grid of windows that is searched in it.
struct Level {
    float scale = 1;
    Size size;
    /// A window, in the pixels of the image.
    Size box;
    /// Pixels between windows: 1 or 2.
    int step = 1;
    int columns = 0;
    int rows = 0;
};

/// The levels that OpenCV searches, finest first.
/// Throws Error if the image, the scales or the windows are past their limits.
std::vector<Level> choose_levels(Size image, Size window, const DetectOptions& options);

std::int64_t count_windows(const std::vector<Level>& levels);

/// How pixel `index` of a level samples the image along one axis, as in OpenCV's `INTER_LINEAR_EXACT`.
/// The image is at least two pixels long. Past the end of the level, the taps stay inside the image.
Tap make_tap(int index, int level_length, int image_length);

}  // namespace tandem::haar
