#pragma once

#include "model/reference.hpp"

#include <cstdint>
#include <vector>

// The CPU's tables have entries of 16 bits, for twice the lanes. They wrap around, so a larger sum is taken in pieces.
namespace tandem::haar {

/// Whether the sum of a Haar feature, or of each cell of an LBP feature, fits a signed number of 16 bits for any
/// pixels.
bool is_narrow(FeatureType type, const Feature& feature);

/// A part of a rectangle, so small that the sum of its pixels fits an unsigned number of 16 bits.
struct Piece {
    Corners corners;
    int weight = 0;
};

/// Of a Haar feature with integer weights, or as many of each cell of an LBP feature, row by row.
std::vector<Piece> cut_into_pieces(FeatureType type, const Feature& feature, const TableLayout& layout);

/// A window in tables of 16 bits, which adds up its rectangles piece by piece. It is otherwise a `Window`.
struct NarrowWindow {
    const std::uint16_t* entries = nullptr;
    float normalizer = 0;

    std::int32_t sum_of(const Rectangle& rectangle, bool is_tilted, const TableLayout& layout) const;
    std::uint32_t cell_corner(const Rectangle& cell, int x, int y, const TableLayout& layout) const;
};

}  // namespace tandem::haar
