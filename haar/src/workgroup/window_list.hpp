#pragma once

#include "plan/tile.hpp"
#include "tuning.hpp"

#include <tandem/devices/atomics.hpp>
#include <tandem/devices/kernel.hpp>

#include <cstdint>

namespace tandem::haar::workgroup {

/// Stands for a window in a list.
struct Ticket {
    static constexpr int id_bits = 12;
    static_assert(Tile::max_rows * Tile::max_columns <= 1 << id_bits);

    TANDEM_INLINE static Ticket of(int column, int row, const TableLayout& layout) {
        const auto offset = static_cast<std::uint32_t>(layout.window_offset(column, row));
        const std::uint32_t id = row * Tile::max_columns + offset % Tile::max_columns;
        return {static_cast<std::uint32_t>(offset * sizeof(std::uint32_t)) << id_bits | id};
    }

    /// The window's number in the tile. Rows are rotated, to put its normaliser in the bank of its table entry.
    TANDEM_INLINE unsigned id() const { return bits % (1U << id_bits); }
    /// Where its entry is in the table. In bytes, which saves a GPU one instruction for each corner that it reads.
    TANDEM_INLINE unsigned table_bytes() const { return bits >> id_bits; }

    std::uint32_t bits;
};

/// The living windows of a tile, in scratch. A *slot* is a place in the list.
///
/// While lanes take a window each, a plain list would give a warp table entries that share banks, and each read would
/// take about three turns. So the list has a column for each bank, and a lane takes windows only from its own.
struct WindowList {
    static constexpr int banks = tuning::scratch_banks;
    /// One for each item.
    static constexpr int most_few = tuning::workgroup_items;

    struct Counts {
        int in_bank[banks];
        /// The most in any bank.
        int depth;
        int total;
    };

    TANDEM_INLINE int slots() const { return counts.depth * banks; }
    TANDEM_INLINE bool holds(unsigned slot) const {
        return static_cast<int>(slot / banks) < counts.in_bank[slot % banks];
    }

    /// Each bank's number must be passed by some item.
    TANDEM_INLINE void clear(int bank) const {
        if (bank < banks) counts.in_bank[bank] = 0;
        if (bank == 0) counts.depth = counts.total = 0;
    }

    /// Returns the window's slot.
    TANDEM_INLINE int add(Ticket ticket) const {
        const int position = atomic_add(counts.total, 1);
        if (position < most_few) few[position] = ticket;
        const int bank = static_cast<int>(ticket.id() % banks);
        const int depth = atomic_add(counts.in_bank[bank], 1);
        atomic_max(counts.depth, depth + 1);
        tickets[depth * banks + bank] = ticket;
        return depth * banks + bank;
    }

    Counts& counts;
    Ticket* tickets;
    /// The first windows once more, with no gaps.
    Ticket* few;
};

}  // namespace tandem::haar::workgroup
