#include "cpu/simd_search.hpp"
#include "dispatch.hpp"

#include <tandem/runtime/task_options.hpp>

#include <algorithm>

namespace tandem::haar {
namespace {

Index first_row_of(int tile, const Bands& bands) {
    return Index{tile - bands.first_tile_of(0)} * Tile::max_rows;
}

/// Puts survivors, which come in no order, where they can be found by tile.
struct SortSurvivors {
    Bands bands;

    void operator()(View<const Survivors> survivors, View<RowMask> rows) const {
        std::ranges::fill(rows, 0);
        for (const Survivors& row : survivors) rows[first_row_of(row.tile, bands) + row.row] = row.columns;
    }
};

/// A workgroup of one item takes a band.
struct FinishBands {
    static constexpr bool skips_first_check = true;
    Bands bands;

    template <class... Views>
    void operator()(Group<1>& group, View<const RowMask> rows, const Appender<Survivors>& found,
                    const Views&... views) const {
        const SearchJob job{bands.settings, views.data()...};
        const int first_tile = bands.first_tile_of(group[0]);
        const int end_tile = bands.first_tile_of(group[0] + 1);
        for (const Survivors& row : cpu::finish(job, first_tile, end_tile, &rows[first_row_of(first_tile, bands)])) {
            found.push(row);
        }
    }
};

}  // namespace

Event dispatch_finish(Queue& queue, const Bands& bands, const SearchInputs& inputs,
                      const AppendList<Survivors>& survivors, Buffer<RowMask>& rows, AppendList<Survivors>& found) {
    queue.submit(SortSurvivors{bands}, reads(survivors), overwrites(rows), named("haar hand-over"));
    return inputs.dispatch(queue, bands.settings, Grid{bands.range.size()}.workgroup(1), FinishBands{bands},
                           reads(rows), appends(found), on({cpu_device}), named("haar finish"));
}

}  // namespace tandem::haar
