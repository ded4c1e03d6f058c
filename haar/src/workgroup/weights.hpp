#pragma once

#include "search_job.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/tables.hpp"

#include <tandem/devices/group.hpp>

namespace tandem::haar::workgroup {

/// Writes the last stage's total for each of the `count` windows in some rows of one tile. Uniform.
TANDEM_INLINE void weigh(const Group<2>& group, const SearchJob& job, const Survivors* rows, int count,
                         double* weights) {
    const Tile tile = job.tiles[rows->tile];
    const TableLayout layout = job.layout(tile);
    const Scratch scratch{group, job.window, layout, job.most_rows(tile)};
    const Tables tables{group, job, scratch, layout};
    tables.build(tile);
    const Stage last = job.stages_for(tile)[job.stage_count - 1].exact;
    group.for_each(count, [&](int window) {
        const Survivors* row = rows;
        int in_row = window;
        while (in_row >= count_lanes(row->columns)) in_row -= count_lanes(row++->columns);
        RowMask rest = row->columns;
        for (; in_row > 0; --in_row) rest &= rest - 1;
        const int column = first_lane(rest);
        weights[window] = job.reference(layout).total(
            last, {scratch.table + layout.window_offset(column, row->row), tables.normalizer_of(column, row->row)});
    });
}

}  // namespace tandem::haar::workgroup
