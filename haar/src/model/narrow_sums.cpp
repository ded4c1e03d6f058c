#include "model/narrow_sums.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace tandem::haar {
namespace {

/// From `first` up to `end` along each of two axes. For a tilted rectangle they are the diagonals, on which every other
/// point is a pixel.
struct Extent {
    std::array<int, 2> first;
    std::array<int, 2> end;

    bool holds(int one, int other) const {
        return one >= first[0] && one < end[0] && other >= first[1] && other < end[1];
    }
};

Extent extent_of(const Rectangle& rectangle, bool is_tilted) {
    const auto [x, y, width, height, weight] = rectangle;
    if (!is_tilted) return {{x, y}, {x + width, y + height}};
    return {{y + x, y - x}, {y + x + 2 * width, y - x + 2 * height}};
}

/// How far from 0 the pixels can take its sum.
double largest_haar_sum(const Feature& feature) {
    // The rectangles overlap, and mostly cancel. Their edges cut the window into parts of one weight each.
    constexpr int count = Feature::max_rectangles;
    Extent extents[count];
    int edges[2][2 * count];
    for (int i = 0; i < count; ++i) {
        extents[i] = extent_of(feature.rectangles[i], feature.tilted);
        for (const int axis : {0, 1}) {
            edges[axis][2 * i] = extents[i].first[axis];
            edges[axis][2 * i + 1] = extents[i].end[axis];
        }
    }
    for (auto& along_axis : edges) std::ranges::sort(along_axis);

    double highest = 0;
    double lowest = 0;
    for (int column = 0; column + 1 < 2 * count; ++column) {
        for (int row = 0; row + 1 < 2 * count; ++row) {
            const int points = (edges[0][column + 1] - edges[0][column]) * (edges[1][row + 1] - edges[1][row]);
            double weight = 0;
            for (int i = 0; i < count; ++i)
                weight += extents[i].holds(edges[0][column], edges[1][row]) ? feature.rectangles[i].weight : 0;
            const int pixels = feature.tilted ? (points + 1) / 2 : points;
            (weight > 0 ? highest : lowest) += weight * pixels;
        }
    }
    return std::max(highest, -lowest) * UINT8_MAX;
}

int pixels_of(const Rectangle& rectangle, bool is_tilted) {
    return rectangle.width * rectangle.height * (is_tilted ? 2 : 1);
}

bool is_piece(const Rectangle& rectangle, bool is_tilted) {
    return pixels_of(rectangle, is_tilted) * UINT8_MAX <= UINT16_MAX;
}

std::array<Rectangle, 2> halves_of(const Rectangle& whole, bool is_tilted) {
    Rectangle first = whole;
    Rectangle second = whole;
    if (whole.width > whole.height) {
        first.width /= 2;
        second.width -= first.width;
        second.x += first.width;
        if (is_tilted) second.y += first.width;
    } else {
        first.height /= 2;
        second.height -= first.height;
        second.y += first.height;
        if (is_tilted) second.x -= first.height;
    }
    return {first, second};
}

void add_pieces(const Rectangle& whole, bool is_tilted, const TableLayout& layout, std::vector<Piece>& pieces) {
    if (is_piece(whole, is_tilted)) {
        pieces.push_back({corners(whole, is_tilted, layout), static_cast<int>(whole.weight)});
        return;
    }
    for (const Rectangle& half : halves_of(whole, is_tilted)) add_pieces(half, is_tilted, layout, pieces);
}

}  // namespace

bool is_narrow(FeatureType type, const Feature& feature) {
    if (type == FeatureType::haar) return largest_haar_sum(feature) <= INT16_MAX;
    return pixels_of(feature.rectangles[0], false) * UINT8_MAX <= INT16_MAX;
}

std::vector<Piece> cut_into_pieces(FeatureType type, const Feature& feature, const TableLayout& layout) {
    std::vector<Piece> pieces;
    if (type == FeatureType::haar) {
        for (const Rectangle& rectangle : feature.rectangles) {
            if (rectangle.weight != 0) add_pieces(rectangle, feature.tilted, layout, pieces);
        }
        return pieces;
    }
    for (int index = 0; index < 9; ++index) {
        Rectangle cell = feature.rectangles[0];
        cell.x += index % 3 * cell.width;
        cell.y += index / 3 * cell.height;
        cell.weight = 1;
        add_pieces(cell, false, layout, pieces);
    }
    return pieces;
}

std::int32_t NarrowWindow::sum_of(const Rectangle& rectangle, bool is_tilted, const TableLayout& layout) const {
    if (is_piece(rectangle, is_tilted))
        return static_cast<std::uint16_t>(pixel_sum(entries, corners(rectangle, is_tilted, layout)));
    const auto [first, second] = halves_of(rectangle, is_tilted);
    return sum_of(first, is_tilted, layout) + sum_of(second, is_tilted, layout);
}

std::uint32_t NarrowWindow::cell_corner(const Rectangle& cell, int x, int y, const TableLayout& layout) const {
    Rectangle before = cell;
    before.width *= x;
    before.height *= y;
    return sum_of(before, false, layout);
}

}  // namespace tandem::haar
