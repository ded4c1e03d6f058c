// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_STAGES_INL
#undef TANDEM_HAAR_SIMD_STAGES_INL
#else
#define TANDEM_HAAR_SIMD_STAGES_INL
#endif

#include "cpu/simd_votes-inl.hpp"
#include "cpu/simd_windows-inl.hpp"
#include "model/quick_model.hpp"
#include "model/reference.hpp"
#include "search_job.hpp"
#include "tuning.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// Takes the living windows of a tile through stages: in runs while they lie densely, and then in packs.
class SimdStages {
public:
    SimdStages(const SearchJob& job, const SimdTables& tables)
        : job_(job), tables_(tables), places_(std::ranges::max(job.tile_rows) * Tile::max_columns) {}

    /// Clears the bits of the windows that fail.
    void run(std::span<const QuickStage> stages, std::span<RowMask> alive) {
        while (!stages.empty()) {
            int windows = 0;
            for (const RowMask row : alive) windows += std::popcount(row);
            if (windows == 0) return;
            const int runs = cover<lanes>(alive);
            const std::size_t packed_stages = stages_to_pack_for(stages, windows, runs);
            if (packed_stages > 0) {
                judge_in_packs(stages.first(packed_stages), alive);
            } else if (lanes > short_lanes && windows < runs * tuning::cpu_least_windows_per_run) {
                judge_runs<short_lanes>(stages.front(), cover<short_lanes>(alive), alive);
            } else {
                judge_runs<lanes>(stages.front(), runs, alive);
            }
            stages = stages.subspan(std::max<std::size_t>(packed_stages, 1));
        }
    }

private:
    static constexpr int lanes = hn::MaxLanes(hn::CappedTag<std::int16_t, 32>{});

    /// For sparse windows that are not worth packing. Its loads cost less.
    static constexpr int short_lanes = 8;
    /// For a pack of few windows, which costs half as much to fill.
    static constexpr int half_lanes = std::max(lanes / 2, short_lanes);

    static constexpr RowMask lowest_bits(int count) { return (RowMask{1} << count) - 1; }

    /// Covers the living windows with as few runs of that length as can be, and returns their number.
    template <int length>
    int cover(std::span<const RowMask> alive) {
        Place* place = places_.data();
        for (int row = 0; row < std::ssize(alive); ++row) {
            for (RowMask rest = alive[row]; rest != 0;) {
                const int column = std::min(std::countr_zero(rest), Tile::max_columns - length);
                *place++ = {column, row};
                rest &= ~(lowest_bits(length) << column);
            }
        }
        return static_cast<int>(place - places_.data());
    }

    /// 0 if packing would cost more than it saves. Packs empty too, so they are made anew after as much work again.
    std::size_t stages_to_pack_for(std::span<const QuickStage> stages, int windows, int runs) const {
        const int packs = divide_up(windows, lanes);
        const double cost_of_pack =
            Pack<lanes>::blocks_per_window(tables_.layout(), job_.window) * tuning::cpu_cost_of_block;
        const auto cost_of = [&](const QuickStage& stage) {
            return stage.tree_count * (job_.trees == Trees::lbp ? tuning::cpu_cost_of_pattern : 1);
        };
        double cost_of_stages = 0;
        double saving = 0;
        double runs_left = runs;
        std::size_t count = 0;
        for (; count < stages.size() && (packs == 1 || cost_of_stages < cost_of_pack); ++count) {
            cost_of_stages += cost_of(stages[count]);
            saving += std::max(runs_left - packs, 0.0) * cost_of(stages[count]);
            runs_left *= tuning::cpu_runs_kept;
        }
        return saving > packs * cost_of_pack ? count : 0;
    }

    template <int length>
    void judge_runs(const QuickStage& stage, int count, std::span<RowMask> alive) const {
        // One pattern takes all the registers, so there is nothing to gain from a batch.
        if (job_.trees != Trees::lbp) count = judge_batches<length, tuning::cpu_vectors_per_batch>(stage, count, alive);
        judge_batches<length, 1>(stage, count, alive);
    }

    /// From the last run backwards. Returns how many are left.
    template <int length, int batch>
    int judge_batches(const QuickStage& stage, int count, std::span<RowMask> alive) const {
        for (; count >= batch; count -= batch) {
            const Place* const firsts = &places_[count - batch];
            Run<length> runs[batch];
            for (int i = 0; i < batch; ++i) runs[i] = {tables_, firsts[i]};
            const auto verdicts = judge<batch>(stage, runs);
            for (int i = 0; i < batch; ++i) {
                const auto [column, row] = firsts[i];
                const RowMask failed =
                    settle(stage, verdicts[i], alive[row] >> column, [&, first = firsts[i]](int lane) {
                        return Place{first.column + lane, first.row};
                    });
                alive[row] &= ~(failed << column);
            }
        }
        return count;
    }

    void judge_in_packs(std::span<const QuickStage> stages, std::span<RowMask> alive) {
        std::span<const Place> rest{places_.data(), static_cast<std::size_t>(cover<1>(alive))};
        std::ranges::fill(alive, 0);
        while (!rest.empty()) {
            const std::span<const Place> places = rest.first(std::min<std::size_t>(lanes, rest.size()));
            places.size() > half_lanes ? judge_pack(pack_, stages, places, alive)
                                       : judge_pack(half_pack_, stages, places, alive);
            rest = rest.subspan(places.size());
        }
    }

    /// Sets the bits of the windows that pass.
    template <int length>
    void judge_pack(Pack<length>& pack, std::span<const QuickStage> stages, std::span<const Place> places,
                    std::span<RowMask> alive) const {
        pack.fill(tables_, job_.window, places);
        RowMask living = lowest_bits(static_cast<int>(places.size()));
        for (auto stage = stages.begin(); stage != stages.end() && living != 0; ++stage)
            living &= ~settle(*stage, judge<1>(*stage, &pack)[0], living, [&](int lane) { return places[lane]; });
        for (; living != 0; living &= living - 1) {
            const auto [column, row] = places[std::countr_zero(living)];
            alive[row] |= RowMask{1} << column;
        }
    }

    template <int count, class Windows>
    std::array<Verdict, count> judge(const QuickStage& stage, const Windows* windows) const {
        if constexpr (count == 1) {
            if (job_.trees == Trees::lbp) return judge_by<FeatureType::lbp, count>(stage, windows);
        }
        return judge_by<FeatureType::haar, count>(stage, windows);
    }

    template <FeatureType type, int count, class Windows>
    std::array<Verdict, count> judge_by(const QuickStage& stage, const Windows* windows) const {
        return stage.only_stumps ? Voters<Windows, count>::template judge<type, true>(job_, stage, windows)
                                 : Voters<Windows, count>::template judge<type, false>(job_, stage, windows);
    }

    /// The lanes that fail, once the Reference has decided on the doubtful ones among the living.
    template <class PlaceOf>
    RowMask settle(const QuickStage& stage, Verdict verdict, RowMask living, PlaceOf place_of) const {
        for (RowMask rest = verdict.doubtful & living; HWY_UNLIKELY(rest != 0); rest &= rest - 1) {
            const int lane = std::countr_zero(rest);
            if (!passes(stage.exact, place_of(lane))) verdict.failed |= RowMask{1} << lane;
        }
        return verdict.failed;
    }

    HWY_NOINLINE bool passes(const Stage& stage, Place place) const {
        return job_.reference(tables_.layout()).passes(stage, tables_.window(place.column, place.row));
    }

    const SearchJob& job_;
    const SimdTables& tables_;
    /// Of the first window of each run, or of each living window.
    std::vector<Place> places_;
    Pack<lanes> pack_;
    Pack<half_lanes> half_pack_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
