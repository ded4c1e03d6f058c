#pragma once

#include <tandem/devices/kernel.hpp>

#include <cstdint>

namespace tandem::haar {

/// How a pixel of a level samples the image along one axis: between the pixels `first()` and `first() + 1`.
class Tap {
public:
    static constexpr int weight_bits = 8;
    static constexpr int full_weight = 1 << weight_bits;
    /// A blend along both axes has this many bits below the point, and is rounded by adding a half.
    static constexpr int blend_bits = 2 * weight_bits;
    static constexpr int blend_half = 1 << (blend_bits - 1);
    /// The weight lies below this bit, and the index from it on.
    static constexpr int index_shift = weight_bits + 1;

    Tap() = default;
    Tap(int first, int second_weight) : bits_(first << index_shift | second_weight) {}

    TANDEM_INLINE int first() const { return bits_ >> index_shift; }
    TANDEM_INLINE int second_weight() const { return bits_ & ((1 << index_shift) - 1); }

    /// The sample, times `full_weight`.
    TANDEM_INLINE int blend(int first_value, int second_value) const {
        return first_value * full_weight + (second_value - first_value) * second_weight();
    }

private:
    std::int32_t bits_ = 0;
};

/// The pixels that a run of windows covers along one axis.
TANDEM_INLINE constexpr int pixels_covered(int windows, int step, int window_length) {
    return (windows - 1) * step + window_length;
}

/// A bit for each window in one row of a tile, the leftmost lowest.
using RowMask = std::uint64_t;

/// A block of windows on one level: the unit of work on every device. Whoever searches it builds the pixels and
/// the summed-area tables that it needs, so no level is ever stored.
struct Tile {
    static constexpr int max_columns = 64;
    static constexpr int max_rows = 64;

    int level = 0;
    int step = 1;
    /// The first window, in the level's grid. If `first_column` is not 0, the tile before is the left neighbour.
    int first_column = 0;
    int first_row = 0;
    /// Both 0 in a tile that only pads its band.
    int columns = 0;
    int rows = 0;
    /// The pixels that the windows cover, and where the taps for them start.
    int width = 0;
    int height = 0;
    int first_column_tap = 0;
    int first_row_tap = 0;
};

/// Windows in one row of a tile that passed all the stages that were run.
struct Survivors {
    int tile = 0;
    int row = 0;
    RowMask columns = 0;
};

/// One window of a plan.
struct alignas(8) WindowPlace {
    int tile = 0;
    std::int16_t column = 0;
    std::int16_t row = 0;
};

/// Where the entries of a tile's summed-area tables lie in memory. With a step of 2, a row keeps its even entries
/// apart from its odd ones. So for either step, windows side by side read entries side by side: one SIMD load, or
/// one from each bank of scratch. The row of the tilted table, if there is one, follows that of the upright table.
struct TableLayout {
    int step = 1;
    /// The entries of a row that have the same x modulo `step`.
    int plane = 0;
    /// From an entry of the upright table to that of the tilted one, or 0 if the model has no tilted feature.
    int tilted = 0;
    int pitch = 0;

    /// The entry at pixel corner (x, y). The offsets of a window and of a corner within it add up.
    TANDEM_INLINE int offset(int x, int y) const { return y * pitch + (step == 2 ? (x & 1) * plane + (x >> 1) : x); }
    /// The inverse of `offset` within a row, which has `plane * step` entries.
    TANDEM_INLINE int x_at(int offset) const { return offset < plane ? offset * step : (offset - plane) * step + 1; }
    TANDEM_INLINE int window_offset(int column, int row) const { return row * step * pitch + column; }
};

}  // namespace tandem::haar
