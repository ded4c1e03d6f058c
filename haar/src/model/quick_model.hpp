#pragma once

#include "model/model.hpp"
#include "plan/tile.hpp"

#include <tandem/devices/kernel.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// The rectangles of a trained feature share corners. With those merged, and named c0, c1, ... in the order of their
/// coefficients, every feature that OpenCV's trainers make is one of three sums.
enum class Shape : std::uint8_t {
    edge,     ///< weight (c5 - c0) + c3 + c4 - c1 - c2
    stripe,   ///< weight (c6 + c7 - c0 - c1) + c4 + c5 - c2 - c3
    checker,  ///< weight (4 c8 + c4 + c5 + c6 + c7 - 2 (c0 + c1 + c2 + c3))
};

/// A node, compiled for one table layout.
struct alignas(16) QuickNode {
    static constexpr int max_corners = 9;
    static constexpr int max_weight = INT8_MAX;

    /// Flags in `packed`.
    static constexpr std::uint32_t left_is_node = 1 << 16;
    static constexpr std::uint32_t right_is_node = 1 << 17;
    static constexpr int shape_shift = 18;
    static constexpr int weight_shift = 24;

    TANDEM_INLINE unsigned corner(int index) const {
        return index < max_corners - 1 ? corners[index] : packed & UINT16_MAX;
    }
    TANDEM_INLINE Shape shape() const { return static_cast<Shape>(packed >> shape_shift & 3); }
    TANDEM_INLINE int weight() const { return static_cast<std::int32_t>(packed) >> weight_shift; }

    std::uint16_t corners[max_corners - 1] = {};
    /// The last corner, the flags, the shape and the weight. As members they would each cost a GPU a load.
    std::uint32_t packed = 0;
    float threshold = 0;
    /// A vote, or as the flags say the index of the next node.
    std::int32_t left = 0;
    std::int32_t right = 0;
};
static_assert(sizeof(QuickNode) == 32, "a GPU reads a node in two loads");

/// A stage whose leaves are rounded to integer votes, which may be added in any order, 32 bits wide.
///
/// A total of `sure_pass` or more passes, and one below `sure_fail` fails, however the leaves were rounded. Between
/// the two, `passes` decides on `exact`. A stage that has no quick form has no trees and leaves every total in doubt.
struct QuickStage {
    /// The roots lie side by side: edges, stripes, checkers. The other two positions count from the first root.
    int first_root = 0;
    int first_stripe = 0;
    int first_checker = 0;
    int tree_count = 0;
    /// Every tree is a single node, whose right vote is 0.
    bool only_stumps = true;
    std::int32_t sure_fail = INT32_MIN;
    std::int32_t sure_pass = INT32_MAX;
    Stage exact;
};

/// A model, compiled for the tables of both steps.
struct QuickModel {
    /// For a step of 1, then of 2.
    TableLayout layouts[2];
    /// All stages for the first layout, then all for the second.
    std::vector<QuickStage> stages;
    std::vector<QuickNode> nodes;
};

QuickModel compile(const Model& model);

}  // namespace tandem::haar
