#pragma once

#include "plan/tile.hpp"

#include <tandem/devices/kernel.hpp>

// After a window that fails stage 0, OpenCV skips the next one in the row. So a window is skipped exactly when the
// run of failures directly to its left, judged as if none were skipped, has an odd length.
namespace tandem::haar {

static_assert(Tile::max_columns % 2 == 0, "a row of nothing but failures must leave the parity of a run as it was");

/// The skipped windows in one row of a tile.
TANDEM_INLINE RowMask skipped_windows(RowMask failures, bool first_is_skipped) {
    constexpr RowMask even = 0x5555'5555'5555'5555;
    const RowMask first = first_is_skipped ? 1 : 0;
    const RowMask runs = failures & ~first;
    const RowMask starts = runs & ~(runs << 1);
    // Adding its lowest bit to a run clears it, which picks out the runs that start in an even column.
    const RowMask even_runs = runs & ~(runs + (starts & even));
    const RowMask visited_failures = (even_runs & even) | (runs & ~even_runs & ~even);
    return visited_failures << 1 | first;
}

/// Whether the first window in the same row of the next tile is skipped.
TANDEM_INLINE bool skips_into_next_tile(RowMask failures, bool first_is_skipped) {
    return (failures & ~skipped_windows(failures, first_is_skipped)) >> (Tile::max_columns - 1) != 0;
}

}  // namespace tandem::haar
