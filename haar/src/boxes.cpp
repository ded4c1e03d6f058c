#include "boxes.hpp"

#include "limits.hpp"
#include "rounding.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

namespace tandem::haar {
namespace {

std::int64_t count_boxes(std::span<const Survivors> found) {
    std::int64_t count = 0;
    for (const Survivors& survivors : found) count += std::popcount(survivors.columns);
    return count;
}

/// Equal boxes go by their weights, so that the order does not depend on which device found them first.
bool comes_before(const WeightedBox& a, const WeightedBox& b) {
    if (a.box != b.box) return a.box < b.box;
    return a.weight < b.weight || (std::isnan(b.weight) && !std::isnan(a.weight));
}

}  // namespace

void Boxes::count(std::span<const Survivors> found) {
    raw_count_ += count_boxes(found);
    if (raw_count_ <= limits::max_raw_boxes) return;
    throw Error("the cascade accepts more windows of this image than the limit of " +
                std::to_string(limits::max_raw_boxes) + " raw boxes; raise the scale factor or the minimum size");
}

void Boxes::add(std::span<const Survivors> found, std::span<const double> weights) {
    std::vector<WeightedBox> boxes;
    boxes.reserve(count_boxes(found));
    for (const Survivors& survivors : found) {
        const Tile& tile = plan_.tiles[survivors.tile];
        const Level& level = plan_.levels[tile.level];
        const auto to_image = [&](int index) {
            return round_to_int(static_cast<float>(index * level.step) * level.scale);
        };
        const int y = to_image(tile.first_row + survivors.row);
        for (RowMask rest = survivors.columns; rest != 0; rest &= rest - 1) {
            const int x = to_image(tile.first_column + std::countr_zero(rest));
            boxes.push_back(
                {{x, y, level.box.width, level.box.height, 1}, weights.empty() ? 0 : weights[boxes.size()]});
        }
    }
    if (options_.min_neighbors > 0) return grouping_.add(boxes);
    ungrouped_.insert(ungrouped_.end(), boxes.begin(), boxes.end());
}

DetectResult Boxes::finish() {
    std::vector<WeightedBox> boxes =
        options_.min_neighbors > 0 ? grouping_.groups(options_.min_neighbors) : std::move(ungrouped_);
    // Rounding can push a box over the right or bottom edge.
    for (auto& [box, weight] : boxes) {
        box.width = std::min(box.width, image_.width - box.x);
        box.height = std::min(box.height, image_.height - box.y);
    }
    std::ranges::sort(boxes, comes_before);

    DetectResult result;
    result.detections.reserve(boxes.size());
    for (const auto& [box, weight] : boxes) {
        result.detections.push_back(box);
        if (options_.with_weights) result.weights.push_back(weight);
    }
    return result;
}

}  // namespace tandem::haar
