#pragma once

#include "model/quick_model.hpp"

#include <tandem/devices/kernel.hpp>

#include <algorithm>
#include <cstdint>

/// The votes of quick nodes, for one work-item.
namespace tandem::haar::workgroup {

struct Window {
    /// The table entry of its top left corner.
    const std::uint32_t* entries = nullptr;
    float normalizer = 0;
};

template <Shape shape>
TANDEM_INLINE bool goes_left(const QuickNode& node, const Window& window) {
    const auto c = [&](int corner) { return window.entries[node.corner(corner)]; };
    std::uint32_t sum = 0;
    if constexpr (shape == Shape::edge) {
        sum = node.weight() * (c(5) - c(0)) + c(3) + c(4) - c(1) - c(2);
    } else if constexpr (shape == Shape::stripe) {
        sum = node.weight() * (c(6) + c(7) - c(0) - c(1)) + c(4) + c(5) - c(2) - c(3);
    } else {
        sum = node.weight() * (4 * c(8) + c(4) + c(5) + c(6) + c(7) - 2 * (c(0) + c(1) + c(2) + c(3)));
    }
    return static_cast<float>(static_cast<std::int32_t>(sum)) * window.normalizer < node.threshold;
}

TANDEM_INLINE std::int32_t vote_of_tree(QuickNode node, const QuickNode* nodes, const Window& window) {
    while (true) {
        const bool left = node.shape() == Shape::edge     ? goes_left<Shape::edge>(node, window)
                          : node.shape() == Shape::stripe ? goes_left<Shape::stripe>(node, window)
                                                          : goes_left<Shape::checker>(node, window);
        const std::int32_t branch = left ? node.left : node.right;
        if ((node.packed & (left ? QuickNode::left_is_node : QuickNode::right_is_node)) == 0) return branch;
        node = nodes[branch];
    }
}

template <Shape shape, int count>
TANDEM_INLINE void add_stump_votes(const QuickNode* stumps, int first, int end, const Window (&windows)[count],
                                   std::int32_t (&totals)[count]) {
    for (const QuickNode* next = stumps + first; first < end; ++first) {
        const QuickNode stump = *next++;
        for (int window = 0; window < count; ++window) {
            totals[window] += goes_left<shape>(stump, windows[window]) ? stump.left : stump.right;
        }
    }
}

/// Adds the votes of the stage's trees from `first` to `end` to each window's total.
template <int count>
TANDEM_INLINE void add_votes(const QuickStage& stage, int first, int end, const QuickNode* nodes,
                             const Window (&windows)[count], std::int32_t (&totals)[count]) {
    const QuickNode* const roots = nodes + stage.first_root;
    if (stage.only_stumps) {
        const int first_stripe = std::min(std::max(stage.first_stripe, first), end);
        const int first_checker = std::min(std::max(stage.first_checker, first), end);
        add_stump_votes<Shape::edge>(roots, first, first_stripe, windows, totals);
        add_stump_votes<Shape::stripe>(roots, first_stripe, first_checker, windows, totals);
        add_stump_votes<Shape::checker>(roots, first_checker, end, windows, totals);
        return;
    }
    for (int tree = first; tree < end; ++tree) {
        const QuickNode root = roots[tree];
        for (int window = 0; window < count; ++window) totals[window] += vote_of_tree(root, nodes, windows[window]);
    }
}

}  // namespace tandem::haar::workgroup
