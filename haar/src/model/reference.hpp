#pragma once

#include "model/model.hpp"
#include "plan/tile.hpp"

#include <tandem/devices/kernel.hpp>

#include <cmath>
#include <cstdint>

// What it means for one window to pass a stage, in OpenCV's own arithmetic. The quick stages give the same verdicts,
// and fall back on this where they cannot be sure. It needs a compiler that does not fuse multiplies with adds.
namespace tandem::haar {

/// A window is flat, and never searched, unless its area times its normaliser is below this.
inline constexpr double flatness_limit = 0.1;

/// The pixels that count towards a window's contrast: all but its border.
TANDEM_INLINE Rectangle interior(Size window) {
    return {1, 1, static_cast<std::uint8_t>(window.width - 2), static_cast<std::uint8_t>(window.height - 2), 1};
}

/// The factor that makes a window's features independent of its contrast, or 0 if it is flat.
TANDEM_INLINE float normalizer(double area, double sum, double sum_of_squares) {
    const double spread = area * sum_of_squares - sum * sum;
    if (spread <= 0) return 0;
    const auto factor = static_cast<float>(1 / std::sqrt(spread));
    return area * factor < flatness_limit ? factor : 0;
}

/// The table entries, relative to the window's own, whose sum with these signs is that of a rectangle's pixels.
struct Corners {
    int added[2];
    int subtracted[2];
};

TANDEM_INLINE Corners corners(const Rectangle& rectangle, bool tilted, const TableLayout& layout) {
    const int x = rectangle.x;
    const int y = rectangle.y;
    const int width = rectangle.width;
    const int height = rectangle.height;
    if (!tilted) {
        return {{layout.offset(x, y), layout.offset(x + width, y + height)},
                {layout.offset(x + width, y), layout.offset(x, y + height)}};
    }
    const int table = layout.tilted;
    return {{table + layout.offset(x, y), table + layout.offset(x + width - height, y + width + height)},
            {table + layout.offset(x - height, y + height), table + layout.offset(x + width, y + width)}};
}

template <class Entry>
TANDEM_INLINE std::int32_t pixel_sum(const Entry* window, const Corners& at) {
    return static_cast<std::int32_t>(window[at.added[0]] + window[at.added[1]] - window[at.subtracted[0]] -
                                     window[at.subtracted[1]]);
}

/// The LBP pattern of the cells whose corners have the table entries `entry(column, row)`, each from 0 to 3.
template <class Entry>
TANDEM_INLINE unsigned pattern_of(Entry entry) {
    const auto cell = [&](int x, int y) -> std::uint32_t {
        return (entry(x + 1, y + 1) - entry(x, y + 1)) - (entry(x + 1, y) - entry(x, y));
    };
    const std::uint32_t center = cell(1, 1);
    const auto bit = [&](int x, int y, int position) { return cell(x, y) >= center ? 1U << position : 0; };
    return bit(0, 0, 7) | bit(1, 0, 6) | bit(2, 0, 5) | bit(2, 1, 4) | bit(2, 2, 3) | bit(1, 2, 2) | bit(0, 2, 1) |
           bit(0, 1, 0);
}

TANDEM_INLINE bool is_in_subset(unsigned pattern, const Node& node) {
    return (node.subset[pattern / 32] >> pattern % 32 & 1) != 0;
}

struct Window {
    /// The table entry of its top left corner.
    const std::uint32_t* entries = nullptr;
    /// 1 for an LBP model.
    float normalizer = 0;

    TANDEM_INLINE std::int32_t sum_of(const Rectangle& rectangle, bool tilted, const TableLayout& layout) const {
        return pixel_sum(entries, corners(rectangle, tilted, layout));
    }
    /// An entry for `pattern_of`, of the LBP feature whose first cell this is.
    TANDEM_INLINE std::uint32_t cell_corner(const Rectangle& cell, int x, int y, const TableLayout& layout) const {
        return entries[layout.offset(cell.x + x * cell.width, cell.y + y * cell.height)];
    }
};

/// A model's nodes, applied to the tables of one layout. It takes a `Window` or a `NarrowWindow`.
struct Reference {
    FeatureType feature_type;
    const Node* nodes;
    TableLayout layout;

    template <class AnyWindow>
    TANDEM_INLINE float feature_sum(const Feature& feature, const AnyWindow& window) const {
        float sum = 0;
        for (const Rectangle& rectangle : feature.rectangles) {
            if (rectangle.weight == 0) continue;
            sum += rectangle.weight * static_cast<float>(window.sum_of(rectangle, feature.tilted, layout));
        }
        return sum;
    }

    template <class AnyWindow>
    TANDEM_INLINE bool goes_left(const Node& node, const AnyWindow& window) const {
        if (feature_type == FeatureType::haar)
            return feature_sum(node.feature, window) * window.normalizer < node.threshold;
        const Rectangle cell = node.feature.rectangles[0];
        return is_in_subset(pattern_of([&](int x, int y) { return window.cell_corner(cell, x, y, layout); }), node);
    }

    template <class AnyWindow>
    TANDEM_INLINE float leaf(int root, const AnyWindow& window) const {
        Branch branch;
        do {
            const Node& node = nodes[root + branch.node];
            branch = goes_left(node, window) ? node.left : node.right;
        } while (branch.node != 0);
        return branch.leaf;
    }

    template <class AnyWindow>
    TANDEM_INLINE double total(const Stage& stage, const AnyWindow& window) const {
        double sum = 0;
        for (int root = stage.first_node; root < stage.end_node; root += nodes[root].tree_size)
            sum += leaf(root, window);
        return sum;
    }

    /// A total that is not a number passes.
    template <class AnyWindow>
    TANDEM_INLINE bool passes(const Stage& stage, const AnyWindow& window) const {
        return !(total(stage, window) < stage.threshold);
    }
};

}  // namespace tandem::haar
