#pragma once

#include "plan/tile.hpp"
#include "search_job.hpp"
#include "tuning.hpp"

#include <tandem/devices/group.hpp>

#include <algorithm>
#include <cstdint>

namespace tandem::haar::workgroup {

/// Stands for a window in a list.
struct Ticket {
    static constexpr int id_bits = 12;
    static_assert(tuning::tile_rows * Tile::max_columns <= 1 << id_bits);

    TANDEM_INLINE static Ticket of(int column, int row, const TableLayout& layout) {
        const auto offset = static_cast<std::uint32_t>(layout.window_offset(column, row));
        const std::uint32_t id = row * Tile::max_columns + offset % Tile::max_columns;
        return {static_cast<std::uint32_t>(offset * sizeof(std::uint32_t)) << id_bits | id};
    }

    /// The window's number in the tile. Rows are rotated, to put its total and normaliser in the bank of its entry.
    TANDEM_INLINE unsigned id() const { return bits % (1U << id_bits); }
    /// Where its entry is in the table. In bytes, which saves a GPU one instruction for each corner that it reads.
    TANDEM_INLINE unsigned table_bytes() const { return bits >> id_bits; }

    std::uint32_t bits;
};

/// The sizes of a list of living windows. The list itself has a column for each bank of scratch.
struct ListCounts {
    int in_bank[tuning::scratch_banks];
    /// The most in any bank.
    int depth;
    int total;
    /// All the windows again, without gaps, as long as they are few.
    Ticket few[tuning::few_windows];
};

/// A workgroup's scratch memory.
struct Scratch {
    struct Fixed {
        /// For each row of the tile.
        RowMask first_stage_failures[tuning::tile_rows];
        RowMask alive[tuning::tile_rows];
        /// A bit for each row in which it is still open whether a survivor was to be skipped.
        std::uint64_t unsettled_rows;
        /// The list that a stage reads, and the one that it fills.
        ListCounts counts[2];
    };
    static_assert(tuning::tile_rows <= 64);

    TANDEM_INLINE Scratch(Group<2>& group, const SearchSettings& settings)
        : fixed(group.scratch<Fixed>(1)),
          table(group.scratch<std::uint32_t>(table_words(settings))),
          normalizers(group.scratch<float>(windows(settings))),
          squares(group.scratch<std::uint32_t>(reused_words(settings))),
          totals(reinterpret_cast<std::int32_t*>(squares)),
          lists(squares + windows(settings)) {}

    static int bytes(const SearchSettings& settings) {
        return sizeof(Fixed) +
               sizeof(std::uint32_t) * (table_words(settings) + windows(settings) + reused_words(settings));
    }

    TANDEM_INLINE static int windows(const SearchSettings& settings) { return settings.tile_rows * Tile::max_columns; }
    TANDEM_INLINE static int squares_pitch(const TableLayout& layout) { return layout.plane * layout.step | 1; }

    Fixed* fixed;
    std::uint32_t* table;
    float* normalizers;
    /// For each row of windows, running sums of the squares in its interior. Once the normalisers are known, the same
    /// memory holds each window's total in the current stage, and the two lists.
    std::uint32_t* squares;
    std::int32_t* totals;
    std::uint32_t* lists;

private:
    TANDEM_INLINE static int table_words(const SearchSettings& settings) {
        return settings.layouts[1].pitch * (pixels_covered(settings.tile_rows, 2, settings.window.height) + 1);
    }

    TANDEM_INLINE static int reused_words(const SearchSettings& settings) {
        return settings.tile_rows * std::max(squares_pitch(settings.layouts[1]), 3 * Tile::max_columns);
    }
};

}  // namespace tandem::haar::workgroup
