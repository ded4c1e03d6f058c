#pragma once

#include <tandem/devices/kernel.hpp>
#include <tandem/queues/grid.hpp>

namespace tandem {

/// One point of a grid. `item[d]` is its index along dimension `d`, the same however the grid was split.
template <int Dimensions>
struct Item {
    Index indices[Dimensions];

    TANDEM_INLINE Index operator[](int dimension) const { return indices[dimension]; }
};

/// A run of whole slices of a grid: what a device is given, and what a kernel's `cpu` body is called with.
struct Chunk {
    Shape grid;
    Range slices;

    /// The indices that the chunk covers along `dimension`.
    constexpr Range operator[](int dimension) const {
        return dimension == grid.dimensions - 1 ? slices : Range{0, grid[dimension]};
    }

    /// The number of items.
    constexpr Index size() const { return slices.size() * grid.slice_size(); }
};

}  // namespace tandem
