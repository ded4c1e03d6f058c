#include "boxes.hpp"

#include "grouping.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <bit>

namespace tandem::haar {
namespace {

std::vector<Detection> raw_boxes(std::span<const Survivors> found, const Plan& plan) {
    std::vector<Detection> boxes;
    for (const Survivors& survivors : found) {
        const Tile& tile = plan.tiles[survivors.tile];
        const Level& level = plan.levels[tile.level];
        const auto to_image = [&](int index) {
            return round_to_int(static_cast<float>(index * level.step) * level.scale);
        };
        const int y = to_image(tile.first_row + survivors.row);
        for (RowMask rest = survivors.columns; rest != 0; rest &= rest - 1) {
            boxes.push_back(
                {to_image(tile.first_column + std::countr_zero(rest)), y, level.box.width, level.box.height, 1});
        }
    }
    return boxes;
}

}  // namespace

std::vector<Detection> to_detections(std::span<const Survivors> found, const Plan& plan, Size image,
                                     int min_neighbors) {
    std::vector<Detection> boxes = raw_boxes(found, plan);
    if (min_neighbors > 0) boxes = group_boxes(boxes, min_neighbors);
    // Rounding can push a box over the right or bottom edge.
    for (Detection& box : boxes) {
        box.width = std::min(box.width, image.width - box.x);
        box.height = std::min(box.height, image.height - box.y);
    }
    std::ranges::sort(boxes);
    return boxes;
}

}  // namespace tandem::haar
