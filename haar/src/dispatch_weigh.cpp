#include "cpu/simd_search.hpp"
#include "dispatch.hpp"

#include <tandem/runtime/task_options.hpp>

#include <bit>

namespace tandem::haar {
namespace {

/// The rows of one tile, and where their weights go.
struct TileRows {
    std::span<const Survivors> rows;
    std::size_t first_weight = 0;
};

/// A workgroup of one item takes a tile.
struct WeighTiles {
    static constexpr bool skips_first_check = true;
    SearchSettings settings;
    const TileRows* tiles;
    double* weights;

    template <class... Views>
    void operator()(Group<1>& group, const Views&... views) const {
        const TileRows& tile = tiles[group[0]];
        cpu::weigh({settings, views.data()...}, tile.rows, weights + tile.first_weight);
    }
};

}  // namespace

std::vector<double> weigh(Queue& queue, const SearchSettings& settings, const SearchInputs& inputs,
                          std::span<const Survivors> rows) {
    std::vector<TileRows> tiles;
    std::size_t windows = 0;
    for (const Survivors& row : rows) {
        if (tiles.empty() || tiles.back().rows.front().tile != row.tile) tiles.push_back({{&row, 0}, windows});
        std::span<const Survivors>& same_tile = tiles.back().rows;
        same_tile = {same_tile.data(), same_tile.size() + 1};
        windows += std::popcount(row.columns);
    }

    std::vector<double> weights(windows);
    inputs
        .dispatch(queue, settings, Grid{std::ssize(tiles)}.workgroup(1),
                  WeighTiles{settings, tiles.data(), weights.data()}, on({cpu_device}), named("haar weigh"))
        .wait();
    return weights;
}

}  // namespace tandem::haar
