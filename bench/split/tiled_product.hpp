#pragma once

#include <tandem/tandem.hpp>

namespace tandem::bench {

/// The product of two square matrices, through square tiles in scratch memory. The tile must divide their side.
template <class T, int Tile>
struct TiledProduct {
    static constexpr int tile = Tile;
    static constexpr int max_workgroup_size = tile * tile;

    TANDEM_KERNEL void operator()(Group<2>& group, View<const T> a, View<const T> b, View<T> c) const {
        T* tile_a = group.scratch<T>(tile * tile);
        T* tile_b = group.scratch<T>(tile * tile);
        PerItem<T> sum;
        group.for_each_item([&](GroupItem<2> item) { sum[item] = 0; });
        for (Index first = 0; first < a.extent(0); first += tile) {
            group.for_each_item([&](GroupItem<2> item) {
                tile_a[item.rank()] = a(first + item.local(0), item[1]);
                tile_b[item.rank()] = b(item[0], first + item.local(1));
            });
            group.for_each_item([&](GroupItem<2> item) {
                for (int k = 0; k < tile; ++k)
                    sum[item] += tile_a[item.local(1) * tile + k] * tile_b[k * tile + item.local(0)];
            });
        }
        group.for_each_item([&](GroupItem<2> item) { c[item] = sum[item]; });
    }
};

}  // namespace tandem::bench
