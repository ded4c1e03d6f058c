#pragma once

#include "model/skip_rule.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/stages.hpp"
#include "workgroup/tables.hpp"
#include "workgroup/unrolling.hpp"

#include <tandem/devices/appender.hpp>
#include <tandem/devices/atomics.hpp>
#include <tandem/devices/group.hpp>

#include <cstdint>

namespace tandem::haar::workgroup {

/// The search of one tile by one workgroup. Nothing but the survivors leaves scratch memory.
///
/// Whether OpenCV skips a window can depend on the tiles to the left, which other workgroups search at the same time.
/// Such a window goes on as if it were not skipped. Few survive, and only for those is the question settled, by
/// running stage 0 on the left again.
template <Trees trees>
class TileSearch {
public:
    /// Every search that is made from one group gets the same scratch.
    TANDEM_INLINE TileSearch(const Group<2>& group, const SearchJob& job, int index)
        : group_(group),
          job_(job),
          index_(index),
          tile_(job.tiles[index]),
          scratch_(group, job.window, job.layout(tile_), job.most_rows(tile_)),
          tables_(group, job, scratch_, job.layout(tile_)),
          stages_(group, job, scratch_, job.layout(tile_)) {}

    /// Uniform.
    TANDEM_INLINE void run(const Appender<Survivors>& found) const {
        if (tile_.rows == 0) return;
        run_first_stage();
        admit_unless_surely_skipped();
        if (!stages_.run_rest(tile_)) return;
        collect_survivors();
        // A search of its own, since what this one shared with it would take up registers through all the stages.
        for (int left = index_ - 1; scratch_.fixed->unsettled_rows != 0; --left) {
            TileSearch{group_, job_, left}.settle_rows_on_the_right();
        }
        group_.for_each(tile_.rows, [&](int row) {
            const RowMask alive = scratch_.fixed->alive[row];
            if (alive != 0) found.push({index_, row, alive});
        });
    }

private:
    /// Calls `work(warp, row)` for each row of the tile.
    template <class Work>
    TANDEM_INLINE void for_each_row(Work work) const {
        group_.for_each_full_warp([&](const Warp& warp) {
            const int warps = tuning::workgroup_items / group_.warp_width();
            TANDEM_HAAR_DO_NOT_UNROLL
            for (int row = warp.index(); row < tile_.rows; row += warps) work(warp, row);
        });
    }

    template <class Work>
    TANDEM_INLINE static void in_one_lane(const Warp& warp, Work work) {
        warp.for_each_lane([&](int lane) {
            if (lane == 0) work();
        });
    }

    template <class Predicate>
    TANDEM_INLINE RowMask columns_where(const Warp& warp, Predicate holds) const {
        RowMask mask = 0;
        for (int first = 0; first < Tile::max_columns; first += group_.warp_width()) {
            mask |= warp.ballot(warp.map([&](int lane) { return holds(first + lane); })) << first;
        }
        return mask;
    }

    TANDEM_INLINE void run_first_stage() const {
        tables_.build(tile_);
        stages_.run_first(tile_, tables_);
    }

    TANDEM_INLINE RowMask first_stage_failures(const Warp& warp, int row) const {
        return columns_where(warp, [&](int column) { return stages_.normalizer(column, row) < 0; });
    }

    /// The windows that are skipped if the row's first is, and those that are if it is not.
    struct Skipped {
        TANDEM_INLINE Skipped(RowMask failures, const Tile& tile)
            : if_first_is(skipped_windows(failures, tile.first_column != 0)),
              if_not(skipped_windows(failures, false)) {}

        RowMask if_first_is;
        RowMask if_not;
    };

    TANDEM_INLINE void admit_unless_surely_skipped() const {
        for_each_row([&](const Warp& warp, int row) {
            const RowMask failures = first_stage_failures(warp, row);
            const Skipped skipped{failures, tile_};
            const RowMask surely_skipped = skipped.if_first_is & skipped.if_not;
            warp.for_each_lane([&](int lane) {
                for (int first = 0; first < Tile::max_columns; first += group_.warp_width()) {
                    const int column = first + lane;
                    const bool passed = stages_.normalizer(column, row) > 0;
                    stages_.admit_if(passed && (surely_skipped >> column & 1) == 0, column, row);
                }
                if (lane != 0) return;
                scratch_.fixed->first_stage_failures[row] = failures;
                if (row == 0) scratch_.fixed->unsettled_rows = 0;
            });
        });
    }

    TANDEM_INLINE void collect_survivors() const {
        for_each_row([&](const Warp& warp, int row) {
            const RowMask alive = columns_where(warp, [&](int column) { return stages_.normalizer(column, row) != 0; });
            const Skipped skipped{scratch_.fixed->first_stage_failures[row], tile_};
            in_one_lane(warp, [&] {
                scratch_.fixed->alive[row] = alive;
                if ((alive & (skipped.if_first_is | skipped.if_not)) != 0) {
                    atomic_or(scratch_.fixed->unsettled_rows, std::uint64_t{1} << row);
                }
            });
        });
    }

    /// Settles each open row whose run of failures ends in this tile, the nearest that has not been looked at.
    TANDEM_INLINE void settle_rows_on_the_right() const {
        const std::uint64_t unsettled = scratch_.fixed->unsettled_rows;
        run_first_stage();
        for_each_row([&](const Warp& warp, int row) {
            if ((unsettled >> row & 1) == 0) return;
            const RowMask failures = first_stage_failures(warp, row);
            if (failures == ~RowMask{0} && tile_.first_column != 0) return;
            in_one_lane(warp, [&] {
                const bool first_is_skipped = skips_into_next_tile(failures, false);
                scratch_.fixed->alive[row] &=
                    ~skipped_windows(scratch_.fixed->first_stage_failures[row], first_is_skipped);
                atomic_and(scratch_.fixed->unsettled_rows, ~(std::uint64_t{1} << row));
            });
        });
    }

    const Group<2>& group_;
    const SearchJob& job_;
    int index_;
    Tile tile_;
    Scratch scratch_;
    Tables tables_;
    Stages<trees> stages_;
};

}  // namespace tandem::haar::workgroup
