#pragma once

// How the algorithms cut their data into the slices of a grid. The cut depends on the sizes alone, never on devices.

#include <tandem/memory/footprint.hpp>

namespace tandem::detail {

/// `each`, for data that starts at element `first`.
Footprint each_from(Index first);

/// `size` elements in tiles of `length`, of which the last may be shorter. A tile is a row of a grid.
struct Tiles {
    static constexpr int workgroup_size = 256;

    Index size;
    Index length;

    constexpr Index count() const { return divide_up(size, length); }
    constexpr Range span_of(Range tiles) const { return tiles.scaled(length).intersection({0, size}); }
    constexpr Range operator[](Index tile) const { return span_of({tile, tile + 1}); }

    /// For a workgroup kernel, with a workgroup for each tile.
    constexpr Grid<2> in_workgroups() const { return Grid{workgroup_size, count()}.workgroup(workgroup_size, 1); }
    /// The work hint for one workgroup to a tile.
    constexpr double elements_per_item() const { return static_cast<double>(length) / workgroup_size; }

    /// The elements of a chunk's tiles, in data that starts at element `first`.
    Footprint of_elements(Index first) const;
};

/// For the scans and `copy_if`. The length is a multiple of 4,096.
Tiles scan_tiles(Index size);

inline constexpr Index most_runs = 128;
Tiles sort_runs(Index size);
/// A row for each run.
Grid<2> sort_grid(const Tiles& runs);

}  // namespace tandem::detail
