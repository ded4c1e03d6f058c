#pragma once

#include <tandem/devices/kernel.hpp>
#include <tandem/queues/grid.hpp>

namespace tandem {

/// One point of a grid. `item[d]` is its index along dimension `d`, the same however the grid was split.
template <int Dimensions>
struct Item {
    Index indices[Dimensions];

    TANDEM_INLINE Index operator[](int dimension) const { return indices[dimension]; }
    /// An item of one dimension is a number: `x[i + 1]`.
    TANDEM_INLINE operator Index() const requires(Dimensions == 1) { return indices[0]; }
};

}  // namespace tandem
