#include <tandem/algorithms/detail/tiles.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// Less than this is not worth a thread's, or a workgroup's, attention.
constexpr Index least_scan_tile = 4096;
constexpr Index least_run = 16384;

/// The scheduler judges by a grid's items when a GPU is full, and cuts no smaller chunks. A sort needs millions of
/// elements to fill one.
constexpr Index elements_per_sort_item = 64;

Tiles in_equal_tiles(Index size, Index count) {
    return {size, std::max<Index>(divide_up(size, std::max<Index>(count, 1)), 1)};
}

}  // namespace

Tiles scan_tiles(Index size) {
    // Each tile adds up the totals of all before it. At this length that is 1/32 of its work, on average.
    const auto length = static_cast<Index>(4 * std::sqrt(static_cast<double>(size)));
    return {size, std::max<Index>(length / least_scan_tile, 1) * least_scan_tile};
}

Tiles sort_runs(Index size) {
    return in_equal_tiles(size, std::min(size / least_run, most_runs));
}

Grid<2> sort_grid(const Tiles& runs) {
    return Grid{divide_up(runs.length, elements_per_sort_item), runs.count()};
}

Footprint Tiles::of_elements(Index first) const {
    return [tiles = *this, first](const Chunk& chunk) { return tiles.span_of(chunk.slices).shifted(first); };
}

Footprint each_from(Index first) {
    if (first == 0) return each;
    return [first](const Chunk& chunk) { return chunk.slices.shifted(first); };
}

}  // namespace tandem::detail
