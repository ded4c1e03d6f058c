#pragma once

#include "model/quick_model.hpp"
#include "model/reference.hpp"
#include "search_job.hpp"

#include <tandem/devices/kernel.hpp>

#include <cstddef>
#include <cstdint>

/// The vote of a quick node for one window.
namespace tandem::haar::workgroup {

TANDEM_INLINE const std::uint32_t* add_bytes(const std::uint32_t* entry, unsigned bytes) {
    return reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const std::byte*>(entry) + bytes);
}

TANDEM_INLINE bool is_below(std::uint32_t sum, float normalizer, float threshold) {
    return static_cast<float>(static_cast<std::int32_t>(sum)) * normalizer < threshold;
}

TANDEM_INLINE bool lbp_goes_left(const QuickNode& node, const Window& window, const SearchJob& job) {
    const auto entry = [&](int column, int row) { return window.entries[node.corner(column) + node.corner(4 + row)]; };
    return is_in_subset(pattern_of(entry), job.exact_nodes[node.exact_node]);
}

/// Lanes may be at nodes of different shapes. They share their reads, where a branch for each would take them in turn.
TANDEM_INLINE bool haar_goes_left(const QuickNode& node, const Window& window) {
    const auto c = [&](int corner) { return window.entries[node.corner(corner)]; };
    const bool is_edge = node.shape() == Shape::edge;
    const bool is_checker = node.shape() == Shape::checker;
    const std::uint32_t first = c(0) + c(1);
    const std::uint32_t second = c(2) + c(3);
    const std::uint32_t even = c(4) + (is_edge ? 0 : c(6));
    const std::uint32_t odd = c(5) + (is_edge ? 0 : c(7));
    const std::uint32_t center = is_checker ? c(8) : 0;
    const std::uint32_t weighted = is_checker ? first + second - 2 * (even + odd) + 4 * center : even - odd;
    return is_below(node.weight() * weighted + (is_checker ? 0 : first - second), window.normalizer, node.threshold);
}

template <Trees trees>
TANDEM_INLINE std::int32_t vote_of_tree(QuickNode node, const Window& window, const SearchJob& job) {
    while (true) {
        const bool left = trees == Trees::lbp ? lbp_goes_left(node, window, job) : haar_goes_left(node, window);
        const std::int32_t branch = left ? node.left : node.right;
        if ((node.packed & (left ? QuickNode::left_is_node : QuickNode::right_is_node)) == 0) return branch;
        node = job.quick_nodes[branch];
    }
}

}  // namespace tandem::haar::workgroup
