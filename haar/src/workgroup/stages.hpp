#pragma once

#include "model/reference.hpp"
#include "rounding.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/tables.hpp"
#include "workgroup/votes.hpp"

#include <tandem/devices/atomics.hpp>
#include <tandem/devices/group.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tandem::haar::workgroup {

/// Takes the windows of a tile through stages, compacting the survivors after each.
///
/// A plain compaction would give a warp windows whose table entries share banks of scratch, and each read would take
/// about three turns. So the list has a column for each bank, and a lane takes windows only from its own.
class Stages {
public:
    TANDEM_INLINE Stages(const Group<2>& group, const SearchJob& job, const Scratch& scratch, const TableLayout& layout)
        : group_(group), job_(job), scratch_(scratch), layout_(layout) {}

    TANDEM_INLINE float& normalizer(int column, int row) const {
        return scratch_.normalizers[Ticket::of(column, row, layout_).id()];
    }

    /// Normalises the windows of a tile whose tables are built, and takes them through stage 0. It leaves a normaliser
    /// that is 0 for a flat window or one outside the tile, negative for a failure, and positive otherwise. Uniform.
    TANDEM_INLINE void run_first(const Tile& tile, const Tables& tables) const {
        static_assert(Tile::max_columns == 2 * banks, "an item takes one window in each half of a row");
        const QuickStage stage = job_.stages_for(tile)[0];
        group_.for_each(tile.rows * banks, [&](unsigned position) {
            const int row = static_cast<int>(position / banks);
            const int left = static_cast<int>(position % banks);
            const int right = left + banks;
            if (row == 0) list(1).clear(left);

            const auto normalized = [&](int column) {
                return Window{entries(Ticket::of(column, row, layout_)),
                              column < tile.columns ? tables.normalizer_of(column, row) : 0};
            };
            const Window windows[] = {normalized(left), normalized(right)};
            std::int32_t totals[] = {0, 0};
            if (windows[0].normalizer != 0 || windows[1].normalizer != 0) {
                add_votes(stage, 0, stage.tree_count, job_.quick_nodes, windows, totals);
            }
            const auto signed_by_verdict = [&](const Window& window, std::int32_t total) {
                return window.normalizer == 0 || passes_with(total, stage, window) ? window.normalizer
                                                                                   : -window.normalizer;
            };
            normalizer(left, row) = signed_by_verdict(windows[0], totals[0]);
            normalizer(right, row) = signed_by_verdict(windows[1], totals[1]);
        });
    }

    /// After `run_first`, must be called once for each position in the tile's rows, to say whether it goes on.
    TANDEM_INLINE void admit_if(bool alive, int column, int row) const {
        keep_if(alive, Ticket::of(column, row, layout_), list(1));
    }

    /// Runs the other stages before the cut. Returns whether any window survives; the normalisers of all others are
    /// then 0. Uniform.
    TANDEM_INLINE bool run_rest(const Tile& tile) const {
        for (int index = 1;; ++index) {
            const List living = list(index);
            const List survivors = list(index + 1);
            const int count = living.counts.total;
            if (count == 0 || index == job_.cut) return count != 0;

            const QuickStage& stage = job_.stages_for(tile)[index];
            group_.for_each_warp([&](const Warp& warp) {
                if (warp.index() == 0) warp.for_each_lane([&](int lane) { survivors.clear(lane); });
                count > tuning::few_windows ? vote_by_window(warp, stage, living) : vote_by_tree(warp, stage, living);
            });
            group_.for_each(living.slots(), [&](int slot) {
                if (!living.holds(slot)) return;
                const Ticket ticket = living.at(slot);
                keep_if(passes_with(scratch_.totals[ticket.id()], stage, window(ticket)), ticket, survivors);
            });
        }
    }

private:
    static constexpr int banks = tuning::scratch_banks;

    struct List {
        ListCounts& counts;
        std::uint32_t* tickets;

        TANDEM_INLINE Ticket at(int slot) const { return {tickets[slot]}; }
        TANDEM_INLINE int slots() const { return counts.depth * banks; }
        TANDEM_INLINE bool holds(unsigned slot) const {
            return static_cast<int>(slot / banks) < counts.in_bank[slot % banks];
        }

        /// Each bank's number must be passed by some item.
        TANDEM_INLINE void clear(int bank) const {
            if (bank < banks) counts.in_bank[bank] = 0;
            if (bank == 0) counts.depth = counts.total = 0;
        }

        TANDEM_INLINE void add(Ticket ticket) const {
            const unsigned bank = ticket.id() % banks;
            const int depth = atomic_add(counts.in_bank[bank], 1);
            tickets[depth * banks + bank] = ticket.bits;
            atomic_max(counts.depth, depth + 1);
            const int position = atomic_add(counts.total, 1);
            if (position < tuning::few_windows) counts.few[position] = ticket;
        }
    };

    /// Every warp is full. Unlike a warp's size, this is a constant on a GPU.
    TANDEM_INLINE int lanes() const { return group_.warp_width(); }
    static_assert(tuning::workgroup_items % max_warp_size == 0);

    /// The windows that enter a stage.
    TANDEM_INLINE List list(int stage) const {
        return {scratch_.fixed->counts[stage & 1], scratch_.lists + (stage & 1) * Scratch::windows(job_)};
    }

    TANDEM_INLINE const std::uint32_t* entries(Ticket ticket) const {
        return reinterpret_cast<const std::uint32_t*>(reinterpret_cast<const std::byte*>(scratch_.table) +
                                                      ticket.table_bytes());
    }

    TANDEM_INLINE Window window(Ticket ticket) const { return {entries(ticket), scratch_.normalizers[ticket.id()]}; }

    TANDEM_INLINE bool passes_with(std::int32_t total, const QuickStage& stage, const Window& window) const {
        if (total < stage.sure_fail) return false;
        return total >= stage.sure_pass ||
               passes(stage.exact, job_.exact_nodes, window.entries, layout_, window.normalizer);
    }

    TANDEM_INLINE void keep_if(bool alive, Ticket ticket, const List& survivors) const {
        if (alive) {
            scratch_.totals[ticket.id()] = 0;
            survivors.add(ticket);
        } else {
            scratch_.normalizers[ticket.id()] = 0;
        }
    }

    /// Shares `rows` times `columns` pieces of work evenly between the warps, and calls `work(row, first, end)` for
    /// each stretch of columns that falls to this one.
    template <class Work>
    TANDEM_INLINE void share(const Warp& warp, unsigned rows, unsigned columns, Work work) const {
        const unsigned warps = tuning::workgroup_items / lanes();
        const unsigned each = (rows * columns + warps - 1) / warps;
        unsigned next = each * warp.index();
        const unsigned end = std::min(next + each, rows * columns);
        if (next >= end) return;
        for (unsigned row = next / columns; next < end; next = ++row * columns) {
            work(row, next - row * columns, std::min(end - row * columns, columns));
        }
    }

    /// For many windows: all lanes are at the same tree, each with windows of its own.
    TANDEM_INLINE void vote_by_window(const Warp& warp, const QuickStage& stage, const List& living) const {
        constexpr int count = tuning::windows_per_item;
        const int batches = divide_up(living.slots(), count * lanes());
        share(warp, batches, stage.tree_count, [&](int batch, int first_tree, int end_tree) {
            warp.for_each_lane([&](int lane) {
                const auto slot = [&](int index) { return (batch * count + index) * lanes() + lane; };
                if (!living.holds(slot(0))) return;
                // Where its column ends, a lane takes its first window again and drops the result.
                unsigned ids[count];
                Window windows[count];
                std::int32_t totals[count] = {};
                for (int index = 0; index < count; ++index) {
                    const Ticket ticket = living.at(slot(living.holds(slot(index)) ? index : 0));
                    ids[index] = ticket.id();
                    windows[index] = window(ticket);
                }
                add_votes(stage, first_tree, end_tree, job_.quick_nodes, windows, totals);
                for (int index = 0; index < count; ++index) {
                    if (index == 0 || ids[index] != ids[0]) atomic_add(scratch_.totals[ids[index]], totals[index]);
                }
            });
        });
    }

    /// For few windows: all lanes are at the same window, each with a tree of its own.
    TANDEM_INLINE void vote_by_tree(const Warp& warp, const QuickStage& stage, const List& living) const {
        share(warp, divide_up(stage.tree_count, lanes()), living.counts.total, [&](int batch, int first, int end) {
            const int trees = stage.tree_count - batch * lanes();
            const QuickNode* const first_root = job_.quick_nodes + stage.first_root + batch * lanes();
            const auto roots = warp.map([&](int lane) { return first_root[std::min(lane, trees - 1)]; });
            for (int position = first; position < end; ++position) {
                const Ticket ticket = living.counts.few[position];
                const Window shared = window(ticket);
                const std::int32_t total = warp.sum(warp.map(
                    [&](int lane) { return lane < trees ? vote_of_tree(roots[lane], job_.quick_nodes, shared) : 0; }));
                warp.for_each_lane([&](int lane) {
                    if (lane == 0) atomic_add(scratch_.totals[ticket.id()], total);
                });
            }
        });
    }

    const Group<2>& group_;
    const SearchJob& job_;
    Scratch scratch_;
    TableLayout layout_;
};

}  // namespace tandem::haar::workgroup
