#include "cpu/simd_search.hpp"

#include "model/skip_rule.hpp"

#include <algorithm>
#include <bit>
#include <span>

// Vectors of a length unknown at compile time cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// The last resort needs vectors too. Highway distrusts its portable ones before g++ 12.3; the tests run them.
#define HWY_BROKEN_EMU128 0
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd_search.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd_stages-inl.hpp"
#include "cpu/simd_tables-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// Searches tile after tile, and collects their survivors.
class TileSearch {
public:
    explicit TileSearch(const SearchJob& job)
        : job_(job),
          tables_(job),
          stages_(job, tables_),
          textured_(Tile::max_rows),
          first_is_skipped_(Tile::max_rows) {}

    /// Tiles in a row must come from left to right.
    void search(int index) {
        const Tile& tile = job_.tiles[index];
        if (tile.rows == 0) return;
        tables_.build(tile);
        for (int row = 0; row < tile.rows; ++row) textured_[row] = tables_.normalize_row(row, tile.columns);

        alive_.assign(textured_.begin(), textured_.begin() + tile.rows);
        stages_.run({job_.stages_for(tile), 1}, alive_);
        for (int row = 0; row < tile.rows; ++row) {
            const RowMask failures = textured_[row] & ~alive_[row];
            const bool first_is_skipped = tile.first_column != 0 && first_is_skipped_[row];
            alive_[row] &= ~skipped_windows(failures, first_is_skipped);
            first_is_skipped_[row] = skips_into_next_tile(failures, first_is_skipped);
        }
        run_stages(index, 1, job_.cut);
    }

    void finish(int index, const RowMask* survivors) {
        const Tile& tile = job_.tiles[index];
        alive_.assign(survivors, survivors + tile.rows);
        if (std::ranges::all_of(alive_, [](RowMask row) { return row == 0; })) return;
        tables_.build(tile);
        for (int row = 0; row < tile.rows; ++row) {
            if (alive_[row] != 0) tables_.normalize_row(row, tile.columns);
        }
        run_stages(index, job_.cut, job_.stage_count);
    }

    std::vector<Survivors> take_survivors() { return std::move(found_); }

private:
    void run_stages(int index, int first_stage, int end_stage) {
        const QuickStage* const stages = job_.stages_for(job_.tiles[index]);
        stages_.run({stages + first_stage, stages + end_stage}, alive_);
        for (int row = 0; row < std::ssize(alive_); ++row) {
            if (alive_[row] != 0) found_.push_back({index, row, alive_[row]});
        }
    }

    const SearchJob& job_;
    SimdTables tables_;
    SimdStages stages_;
    std::vector<RowMask> textured_;
    std::vector<RowMask> alive_;
    std::vector<bool> first_is_skipped_;
    std::vector<Survivors> found_;
};

std::vector<Survivors> search_tiles(const SearchJob& job, int first_tile, int end_tile) {
    TileSearch search{job};
    for (int tile = first_tile; tile < end_tile; ++tile) search.search(tile);
    return search.take_survivors();
}

std::vector<Survivors> finish_tiles(const SearchJob& job, int first_tile, int end_tile, const RowMask* survivors) {
    TileSearch search{job};
    for (int tile = first_tile; tile < end_tile; ++tile, survivors += Tile::max_rows) search.finish(tile, survivors);
    return search.take_survivors();
}

void weigh_windows(const SearchJob& job, std::span<const WindowPlace> places, double* weights) {
    SimdTables tables{job};
    WindowPlace last{.tile = -1};
    for (const WindowPlace& place : places) {
        const Tile& tile = job.tiles[place.tile];
        if (place.tile != last.tile) tables.build(tile);
        if (place.tile != last.tile || place.row != last.row) tables.normalize_row(place.row, tile.columns);
        *weights++ =
            job.reference(tables.layout())
                .total(job.stages_for(tile)[job.stage_count - 1].exact, tables.window(place.column, place.row));
        last = place;
    }
}

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::haar::cpu {

HWY_EXPORT(search_tiles);
HWY_EXPORT(finish_tiles);
HWY_EXPORT(weigh_windows);

int choose_version([[maybe_unused]] std::string_view architecture) {
#if HWY_IDE || (HWY_TARGETS & (HWY_TARGETS - 1)) == 0
    return 0;  // Highway's tables then hold the one version alone.
#else
    // A better instruction set has a lower bit. Those of other processors all lie above these.
    const std::int64_t best = architecture == "avx2" ? HWY_AVX2 : architecture == "baseline" ? HWY_SSE4 : 1;
    hwy::ChosenTarget chosen;
    chosen.Update(hwy::SupportedTargets() & ~(best - 1));
    return static_cast<int>(chosen.GetIndex());
#endif
}

std::vector<Survivors> search(const SearchJob& job, int first_tile, int end_tile) {
    return HWY_DISPATCH_TABLE(search_tiles)[job.cpu_version](job, first_tile, end_tile);
}

std::vector<Survivors> finish(const SearchJob& job, int first_tile, int end_tile, const RowMask* survivors) {
    return HWY_DISPATCH_TABLE(finish_tiles)[job.cpu_version](job, first_tile, end_tile, survivors);
}

void weigh(const SearchJob& job, std::span<const WindowPlace> places, double* weights) {
    HWY_DISPATCH_TABLE(weigh_windows)[job.cpu_version](job, places, weights);
}

}  // namespace tandem::haar::cpu
#endif
