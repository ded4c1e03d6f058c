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

/// A slice is a tile. `starts` says where its windows start, and has one more entry for the end.
struct WeighTiles {
    static constexpr bool skips_first_check = true;
    static constexpr int max_workgroup_size = tuning::workgroup_items;

    SearchSettings settings;

    template <class... Views>
    TANDEM_KERNEL void operator()(Group<2>& group, View<const int> starts, View<const WindowPlace> places,
                                  View<double> weights, const Views&... views) const {
        const int first = starts[group[1]];
        workgroup::weigh(group, {settings, views.data()...}, &places[first], starts[group[1] + 1] - first,
                         &weights[first]);
    }

    template <class... Views>
    void cpu(const Chunk& chunk, View<const int> starts, View<const WindowPlace> places, View<double> weights,
             const Views&... views) const {
        const int first = starts[chunk.slices.first];
        cpu::weigh({settings, views.data()...}, {&places[first], places.data() + starts[chunk.slices.last]},
                   &weights[first]);
    }
};

}  // namespace

Weighing::Weighing(Runtime& runtime, Queue& queue, const SearchSettings& settings, const SearchInputs& inputs,
                   DeviceSet devices, std::vector<Survivors> rows)
    : rows_(std::move(rows)) {
    std::ranges::sort(rows_, {}, &Survivors::tile);
    std::vector<WindowPlace> places;
    std::vector<int> starts;
    for (const auto& [tile, row, columns] : rows_) {
        if (places.empty() || places.back().tile != tile) starts.push_back(static_cast<int>(places.size()));
        for (RowMask rest = columns; rest != 0; rest &= rest - 1)
            places.push_back({tile, static_cast<std::int16_t>(std::countr_zero(rest)), static_cast<std::int16_t>(row)});
    }
    const auto grid = workgroup_grid(1, std::ssize(starts), settings, devices);
    starts.push_back(static_cast<int>(places.size()));

    weights_ = Buffer<double>{runtime, std::ssize(places), Placement::zero_copy};
    inputs.dispatch(queue, settings, grid, WeighTiles{settings},
                    reads(Buffer<int>{runtime, std::span{starts}, Placement::zero_copy}),
                    reads(Buffer<WindowPlace>{runtime, std::span{places}, Placement::zero_copy}), overwrites(weights_),
                    on(devices), named("haar weigh"));
}

}  // namespace tandem::haar
