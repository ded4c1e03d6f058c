#pragma once

#include "search_job.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/tables.hpp"
#include "workgroup/unrolling.hpp"

#include <tandem/devices/group.hpp>

namespace tandem::haar::workgroup {

/// It is `Reference::total`. The lanes find the leaves together, and these are then added in their order.
TANDEM_INLINE double total_of(const Warp& warp, const Reference& reference, const Stage& stage, const Window& window) {
    double total = 0;
    TANDEM_HAAR_DO_NOT_UNROLL
    for (int first = stage.first_node; first < stage.end_node; first += warp.size()) {
        const auto leaves = warp.map([&](int lane) {
            const int node = first + lane;
            return node < stage.end_node && reference.nodes[node].tree_size != 0 ? reference.leaf(node, window) : 0.0F;
        });
        for (int lane = 0; lane < warp.size(); ++lane) total += warp.shuffle(leaves, lane);
    }
    return total;
}

/// Writes the last stage's total for each of some windows, which lie in one tile. Uniform.
TANDEM_INLINE void weigh(const Group<2>& group, const SearchJob& job, const WindowPlace* places, int count,
                         double* weights) {
    const Tile tile = job.tiles[places->tile];
    const TableLayout layout = job.layout(tile);
    const Scratch scratch{group, job.window, layout, job.most_rows(tile)};
    const Tables tables{group, job, scratch, layout};
    tables.build(tile);
    const Stage last = job.stages_for(tile)[job.stage_count - 1].exact;
    group.for_each_full_warp([&](const Warp& warp) {
        for (int index = warp.index(); index < count; index += warp.count()) {
            const WindowPlace place = places[index];
            const Window window{scratch.table + layout.window_offset(place.column, place.row),
                                tables.normalizer_of(place.column, place.row)};
            const double total = total_of(warp, job.reference(layout), last, window);
            warp.for_each_lane([&](int lane) {
                if (lane == 0) weights[index] = total;
            });
        }
    });
}

}  // namespace tandem::haar::workgroup
