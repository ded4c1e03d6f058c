#pragma once

#include "plan/tile.hpp"
#include "search_job.hpp"
#include "workgroup/window_list.hpp"

#include <tandem/devices/group.hpp>

#include <algorithm>
#include <cstdint>

namespace tandem::haar::workgroup {

/// A workgroup's scratch memory, for the tiles of one step.
struct Scratch {
    struct Fixed {
        /// For each row of the tile.
        RowMask first_stage_failures[Tile::max_rows];
        RowMask alive[Tile::max_rows];
        /// A bit for each row in which it is still open whether a survivor was to be skipped.
        std::uint64_t unsettled_rows;
        /// The list that a stage reads, and the one that it fills.
        WindowList::Counts counts[2];
        /// Of the list that was filled last.
        Ticket few[WindowList::most_few];
        /// Above 0 once a warp has ended with a survivor.
        int surviving_warps;
    };
    static_assert(Tile::max_rows <= 64);

    /// The group is a copy, so its scratch stays free for the next to ask.
    TANDEM_INLINE Scratch(Group<2> group, Size window, const TableLayout& layout, int rows)
        : windows(rows * Tile::max_columns),
          fixed(group.scratch<Fixed>(1)),
          normalizers(group.scratch<float>(windows)),
          squares(group.scratch<std::uint32_t>(reused_words(layout, rows))),
          totals(reinterpret_cast<std::int32_t*>(squares)),
          tickets(reinterpret_cast<Ticket*>(squares + windows)),
          table(group.scratch<std::uint32_t>(table_words(window, layout, rows))) {}

    static int bytes(Size window, const TableLayout& layout, int rows) {
        return sizeof(Fixed) + sizeof(std::uint32_t) * (table_words(window, layout, rows) + rows * Tile::max_columns +
                                                        reused_words(layout, rows));
    }

    /// Enough for the tiles of either step.
    static int bytes(const SearchSettings& settings) {
        return std::max(bytes(settings.window, settings.layouts[0], settings.tile_rows[0]),
                        bytes(settings.window, settings.layouts[1], settings.tile_rows[1]));
    }

    TANDEM_INLINE static int squares_pitch(const TableLayout& layout) { return layout.plane * layout.step | 1; }

    int windows;
    Fixed* fixed;
    float* normalizers;
    /// For each row of windows, running sums of the squares in its interior. Once the normalisers are known, the same
    /// memory holds the total of each slot in the current stage, and the two lists.
    std::uint32_t* squares;
    std::int32_t* totals;
    Ticket* tickets;
    std::uint32_t* table;

private:
    TANDEM_INLINE static int table_words(Size window, const TableLayout& layout, int rows) {
        return layout.pitch * (pixels_covered(rows, layout.step, window.height) + 1);
    }

    TANDEM_INLINE static int reused_words(const TableLayout& layout, int rows) {
        return rows * std::max(squares_pitch(layout), 3 * Tile::max_columns);
    }
};

}  // namespace tandem::haar::workgroup
