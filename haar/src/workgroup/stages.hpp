#pragma once

#include "model/reference.hpp"
#include "rounding.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/by_tree.hpp"
#include "workgroup/by_window.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/tables.hpp"
#include "workgroup/unrolling.hpp"
#include "workgroup/votes.hpp"
#include "workgroup/window_list.hpp"

#include <tandem/devices/atomics.hpp>
#include <tandem/devices/group.hpp>

#include <algorithm>
#include <cstdint>

namespace tandem::haar::workgroup {

/// Takes the windows of a tile through stages, compacting the survivors after each.
template <Trees trees>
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
        const QuickStage& stage = job_.stages_for(tile)[0];
        const unsigned places = divide_up(tile.rows, first_stage_rows) * banks;
        group_.for_each_full_warp([&](const Warp& warp) {
            if (warp.index() == 0) {
                warp.for_each_lane([&](int lane) {
                    list(1).clear(lane);
                    if (lane == 0) scratch_.fixed->surviving_warps = 0;
                });
            }
            TANDEM_HAAR_DO_NOT_UNROLL
            for (unsigned first = warp.rank(0); first < places; first += tuning::workgroup_items) {
                auto voters = warp.map([&](int lane) { return first_voters({first + lane}, tile, tables); });
                const auto has_texture = warp.map([&](int lane) {
                    bool found = false;
                    for (const Window& window : voters[lane].windows) found |= window.normalizer != 0;
                    return found;
                });
                if (warp.ballot(has_texture) != 0)
                    add_votes<trees>(warp, job_, stage, 0, stage.tree_count, voters, most_windows);
                warp.for_each_lane([&](int lane) { judge_first({first + lane}, voters[lane], tile, stage); });
            }
        });
    }

    /// After `run_first`, must be called once for each position in the tile's rows, to say whether it goes on.
    TANDEM_INLINE void admit_if(bool alive, int column, int row) const {
        const Ticket ticket = Ticket::of(column, row, layout_);
        float& factor = scratch_.normalizers[ticket.id()];
        if (alive) {
            scratch_.totals[list(1).add(ticket)] = 0;
        } else {
            factor = 0;
        }
    }

    /// Runs the other stages before the cut. Returns whether any window survives; the normalisers of all others are
    /// then 0. Uniform.
    TANDEM_INLINE bool run_rest(const Tile& tile) const {
        const QuickStage* const stages = job_.stages_for(tile);
        for (int index = 1;; ++index) {
            const WindowList living = list(index);
            const int count = living.counts.total;
            if (count == 0 || index == job_.cut) return count != 0;
            const QuickStage stage = stages[index];
            if (count <= stage.few_windows) return run_by_tree(stages + index, stages + job_.cut, living.few, count);

            group_.for_each_full_warp([&](const Warp& warp) {
                if (warp.index() == 0) warp.for_each_lane([&](int lane) { list(index + 1).clear(lane); });
                vote_by_window(warp, stage, living);
            });
            group_.for_each(living.slots(), [&](int slot) { judge(slot, stage, living, list(index + 1)); });
        }
    }

private:
    static constexpr int banks = tuning::scratch_banks;
    static constexpr int most_windows =
        trees == Trees::haar_stumps ? tuning::windows_per_item : tuning::windows_per_item_of_trees;
    using LaneVoters = Voters<most_windows>;
    static constexpr int first_stage_rows = most_windows / 2;

    /// Both are constants on a GPU.
    TANDEM_INLINE int lanes() const { return group_.warp_width(); }
    TANDEM_INLINE unsigned warps() const { return tuning::workgroup_items / lanes(); }

    /// The windows that enter a stage.
    TANDEM_INLINE WindowList list(int stage) const {
        Scratch::Fixed& fixed = *scratch_.fixed;
        return {fixed.counts[stage & 1], scratch_.tickets + (stage & 1) * scratch_.windows, fixed.few};
    }

    TANDEM_INLINE const std::uint32_t* entries(Ticket ticket) const {
        return precomputed(add_bytes(scratch_.table, ticket.table_bytes()));
    }
    TANDEM_INLINE Window window(Ticket ticket) const { return {entries(ticket), scratch_.normalizers[ticket.id()]}; }

    /// The windows that one item takes through stage 0: in a few rows, one in each half.
    struct Place {
        static_assert(Tile::max_columns == 2 * banks);

        TANDEM_INLINE int column(int index) const { return number % banks + index % 2 * banks; }
        TANDEM_INLINE int row(int index) const { return number / banks * first_stage_rows + index / 2; }

        unsigned number;
    };

    TANDEM_INLINE LaneVoters first_voters(Place place, const Tile& tile, const Tables& tables) const {
        // Through scratch, since unrolled the square roots would take more registers than there are.
        TANDEM_HAAR_UNROLL_TWICE
        for (int index = 0; index < most_windows; ++index) {
            const int column = place.column(index);
            const int row = place.row(index);
            if (row < tile.rows)
                normalizer(column, row) = column < tile.columns ? tables.normalizer_of(column, row) : 0;
        }
        LaneVoters voters;
        LaneVoters::for_each(most_windows, [&](int index) {
            const Ticket ticket = Ticket::of(place.column(index), std::min(place.row(index), tile.rows - 1), layout_);
            voters.windows[index] = {entries(ticket),
                                     place.row(index) < tile.rows ? scratch_.normalizers[ticket.id()] : 0};
        });
        return voters;
    }

    TANDEM_INLINE void judge_first(Place place, const LaneVoters& voters, const Tile& tile,
                                   const QuickStage& stage) const {
        // Totals in doubt are rare, and share one copy of the code that settles them.
        unsigned doubtful = 0;
        LaneVoters::for_each(most_windows, [&](int index) {
            if (place.row(index) >= tile.rows) return;
            const float factor = voters.windows[index].normalizer;
            const bool fails = voters.totals[index] < stage.sure_fail;
            normalizer(place.column(index), place.row(index)) = fails ? -factor : factor;
            if (factor != 0 && !fails && voters.totals[index] < stage.sure_pass) doubtful |= 1U << index;
        });
        for (; doubtful != 0; doubtful &= doubtful - 1) {
            const int index = first_lane(doubtful);
            const Ticket ticket = Ticket::of(place.column(index), place.row(index), layout_);
            if (!job_.reference(layout_).passes(stage.exact, window(ticket))) scratch_.normalizers[ticket.id()] *= -1;
        }
    }

    /// Clearing the total here is enough for the next stage, since a list never grows.
    TANDEM_INLINE void judge(int slot, const QuickStage& stage, const WindowList& living,
                             const WindowList& survivors) const {
        const std::int32_t total = scratch_.totals[slot];
        scratch_.totals[slot] = 0;
        if (!living.holds(slot)) return;
        const Ticket ticket = living.tickets[slot];
        if (total >= stage.sure_fail &&
            (total >= stage.sure_pass || job_.reference(layout_).passes(stage.exact, window(ticket)))) {
            survivors.add(ticket);
        } else {
            scratch_.normalizers[ticket.id()] = 0;
        }
    }

    /// The list is cut into as few parts as fill the voters, and the warps that share a part split the trees. Powers of
    /// two spare the divisions.
    TANDEM_INLINE void vote_by_window(const Warp& warp, const QuickStage& stage, const WindowList& living) const {
        constexpr unsigned step = tuning::windows_per_step;
        const unsigned steps = (living.slots() + step * lanes() - 1) / (step * lanes());
        int halvings = 0;
        while (steps * step > unsigned{most_windows} << halvings && warps() % (2 << halvings) == 0) ++halvings;
        const unsigned part = warp.index() & ((1 << halvings) - 1);
        const unsigned first_sharer = warp.index() - part;
        const int first_tree = stage.tree_count * first_sharer / warps();
        const int end_tree = stage.tree_count * (first_sharer + (1 << halvings)) / warps();
        if (first_tree == end_tree) return;

        const unsigned end = (steps * (part + 1) >> halvings) * step;
        TANDEM_HAAR_DO_NOT_UNROLL
        for (unsigned first = (steps * part >> halvings) * step; first < end; first += most_windows) {
            const auto count = static_cast<int>(end - first);
            const auto slot = [&](int lane, int index) { return (first + index) * lanes() + lane; };
            const auto end_slots =
                warp.map([&](int lane) -> unsigned { return living.counts.in_bank[lane % banks] * banks; });
            auto voters = warp.map([&](int lane) {
                // Where its column has ended, a lane takes some window in its own bank, and drops the result.
                const Ticket stand_in = Ticket::of(lane, 0, layout_);
                LaneVoters own;
                LaneVoters::for_each(count, [&](int index) {
                    own.windows[index] =
                        window(slot(lane, index) < end_slots[lane] ? living.tickets[slot(lane, index)] : stand_in);
                });
                return own;
            });
            add_votes<trees>(warp, job_, stage, first_tree, end_tree, voters, count);
            warp.for_each_lane([&](int lane) {
                LaneVoters::for_each(count, [&](int index) {
                    if (slot(lane, index) < end_slots[lane])
                        atomic_add(scratch_.totals[slot(lane, index)], voters[lane].totals[index]);
                });
            });
        }
    }

    /// Neighbours in the list tend to live equally long, so they go to different warps.
    TANDEM_INLINE bool run_by_tree(const QuickStage* first, const QuickStage* end, Ticket* few, int count) const {
        group_.for_each_full_warp([&](const Warp& warp) {
            if (warp.index() >= count) return;
            const auto stride = static_cast<int>(warps());
            HeldWindows<trees> own{
                warp, job_, scratch_, few + warp.index(), stride, divide_up(count - warp.index(), stride)};
            if (!own.run(first, end, layout_)) return;
            warp.for_each_lane([&](int lane) {
                if (lane == 0) atomic_add(scratch_.fixed->surviving_warps, 1);
            });
        });
        return scratch_.fixed->surviving_warps != 0;
    }

    const Group<2>& group_;
    const SearchJob& job_;
    Scratch scratch_;
    TableLayout layout_;
};

}  // namespace tandem::haar::workgroup
