#pragma once

#include "plan/pyramid.hpp"
#include "plan/tile.hpp"

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// All the windows to search in images of one size, cut into tiles and packed into bands.
///
/// A band is what the scheduler deals out to devices. It holds whole rows of tiles, of one level or several, left
/// to right, and is padded with empty tiles to the length of the longest row.
struct Plan {
    /// Taps past the last that a tile uses, so that SIMD code can read whole vectors.
    static constexpr int spare_taps = 32;

    std::vector<Level> levels;
    std::vector<Tap> taps;
    std::vector<Tile> tiles;
    int tiles_per_band = 0;
    /// For each band, the windows in it.
    std::vector<std::int64_t> band_windows;

    int band_count() const { return static_cast<int>(band_windows.size()); }
};

/// Throws Error if the image, the scales or the windows are past their limits.
Plan make_plan(Size image, Size window, const DetectOptions& options, int tile_rows);

}  // namespace tandem::haar
