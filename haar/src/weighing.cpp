#include "weighing.hpp"

#include "cpu/simd_search.hpp"
#include "tuning.hpp"
#include "workgroup/weights.hpp"

#include <tandem/runtime/task_options.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace tandem::haar {
namespace {

/// Where the rows of a tile start, and their weights.
struct TileStart {
    int row = 0;
    int weight = 0;
};

/// A slice is a tile.
struct WeighTiles {
    static constexpr bool skips_first_check = true;
    static constexpr int max_workgroup_size = tuning::workgroup_items;

    SearchSettings settings;

    template <class... Views>
    TANDEM_KERNEL void operator()(Group<2>& group, View<const TileStart> starts, View<const Survivors> rows,
                                  View<double> weights, const Views&... views) const {
        const TileStart start = starts[group[1]];
        workgroup::weigh(group, {settings, views.data()...}, &rows[start.row],
                         starts[group[1] + 1].weight - start.weight, &weights[start.weight]);
    }

    template <class... Views>
    void cpu(const Chunk& chunk, View<const TileStart> starts, View<const Survivors> rows, View<double> weights,
             const Views&... views) const {
        for (Index tile = chunk.slices.first; tile < chunk.slices.last; ++tile) {
            const Survivors* const first = &rows[starts[tile].row];
            cpu::weigh({settings, views.data()...}, {first, first + (starts[tile + 1].row - starts[tile].row)},
                       &weights[starts[tile].weight]);
        }
    }
};

/// With one more for the end.
std::vector<TileStart> starts_of(std::span<const Survivors> sorted) {
    std::vector<TileStart> starts;
    TileStart next;
    for (const Survivors& row : sorted) {
        if (starts.empty() || sorted[starts.back().row].tile != row.tile) starts.push_back(next);
        next = {next.row + 1, next.weight + std::popcount(row.columns)};
    }
    starts.push_back(next);
    return starts;
}

}  // namespace

Weighing::Weighing(Runtime& runtime, Queue& queue, const SearchSettings& settings, const SearchInputs& inputs,
                   DeviceSet devices, std::vector<Survivors> rows)
    : rows_(std::move(rows)) {
    std::ranges::sort(rows_, {}, &Survivors::tile);
    const std::vector<TileStart> starts = starts_of(rows_);
    weights_ = Buffer<double>{runtime, starts.back().weight, Placement::zero_copy};
    const auto grid = workgroup_grid(1, std::ssize(starts) - 1, settings, devices);
    inputs.dispatch(queue, settings, grid, WeighTiles{settings},
                    reads(Buffer<TileStart>{runtime, std::span{starts}, Placement::zero_copy}),
                    reads(Buffer<Survivors>{runtime, this->rows(), Placement::zero_copy}), overwrites(weights_),
                    on(devices), named("haar weigh"));
}

}  // namespace tandem::haar
