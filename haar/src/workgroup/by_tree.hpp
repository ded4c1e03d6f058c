#pragma once

#include "model/quick_model.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/lane_tree.hpp"
#include "workgroup/scratch.hpp"
#include "workgroup/unrolling.hpp"
#include "workgroup/votes.hpp"

#include <tandem/devices/warp.hpp>

#include <cstdint>

/// Voting for few windows: all lanes of a warp are at the same window, each with a tree of its own.
namespace tandem::haar::workgroup {

/// Windows that one warp takes through stages by itself, with no barrier. Each lane keeps one, and gathers its total.
template <Trees trees>
class HeldWindows {
public:
    /// Takes so many tickets, `stride` apart, and keeps those of the survivors there.
    TANDEM_INLINE HeldWindows(const Warp& warp, const SearchJob& job, const Scratch& scratch, Ticket* tickets,
                              int stride, int count)
        : warp_(warp), job_(job), scratch_(scratch), tickets_(tickets), stride_(stride), count_(count) {}

    /// Runs at least one stage. Sets the normaliser of each window that fails to 0, and returns whether any is left.
    TANDEM_INLINE bool run(const QuickStage* first, const QuickStage* end, const TableLayout& layout) {
        QuickStage stage = *first;
        PerLane<Loaded> ahead = load(stage, 0);
        TANDEM_HAAR_DO_NOT_UNROLL
        for (; first != end && count_ != 0; ++first) {
            const QuickStage next = first[first + 1 != end ? 1 : 0];
            take_windows();
            add_votes(stage, next, ahead);
            judge(stage, first->exact, layout);
            stage = next;
        }
        return count_ != 0;
    }

private:
    using Tree = LaneTree<trees>;
    using Loaded = typename Tree::Loaded;
    static constexpr int windows_per_step = trees == Trees::haar_stumps ? tuning::windows_per_step_by_tree : 1;

    TANDEM_INLINE PerLane<Loaded> load(const QuickStage& stage, int first_tree) const {
        return warp_.map([&](int lane) { return Tree::load(job_, stage, first_tree + lane); });
    }

    TANDEM_INLINE void take_windows() {
        warp_.for_each_lane([&](int lane) {
            held_[lane] = tickets_[lane < count_ ? lane * stride_ : 0];
            table_bytes_[lane] = held_[lane].table_bytes();
            normalizers_[lane] = scratch_.normalizers[held_[lane].id()];
            totals_[lane] = 0;
        });
    }

    /// `ahead` holds the first trees of this stage, and is left with those of the next.
    TANDEM_INLINE void add_votes(const QuickStage& stage, const QuickStage& next, PerLane<Loaded>& ahead) {
        TANDEM_HAAR_DO_NOT_UNROLL
        for (int end_tree = warp_.size();; end_tree += warp_.size()) {
            const auto own = warp_.map([&](int lane) { return Tree{ahead[lane]}; });
            const bool is_last = end_tree >= stage.tree_count;
            ahead = load(is_last ? QuickStage{next} : QuickStage{stage}, is_last ? 0 : end_tree);

            int window = 0;
            TANDEM_HAAR_DO_NOT_UNROLL
            for (; window + windows_per_step <= count_; window += windows_per_step)
                vote_for<windows_per_step>(window, own);
            TANDEM_HAAR_DO_NOT_UNROLL
            for (; windows_per_step > 1 && window < count_; ++window) vote_for<1>(window, own);
            if (is_last) return;
        }
    }

    /// The reads of these windows are in flight together.
    template <int count>
    TANDEM_INLINE void vote_for(int first, const PerLane<Tree>& own) {
        Window windows[count];
        for (int index = 0; index < count; ++index) {
            windows[index] = {precomputed(add_bytes(scratch_.table, warp_.broadcast(table_bytes_, first + index))),
                              warp_.broadcast(normalizers_, first + index)};
        }
        PerLane<std::int32_t> votes[count];
        for (int index = 0; index < count; ++index)
            votes[index] = warp_.map([&](int lane) { return own[lane].vote(job_, windows[index]); });
        for (int index = 0; index < count; ++index) {
            const std::int32_t sum = warp_.sum(votes[index]);
            totals_ = warp_.map([&](int lane) { return lane == first + index ? totals_[lane] + sum : totals_[lane]; });
        }
    }

    TANDEM_INLINE void judge(const QuickStage& stage, const Stage& exact, const TableLayout& layout) {
        const LaneMask survivors = warp_.ballot(warp_.map([&](int lane) {
            const Window window{add_bytes(scratch_.table, table_bytes_[lane]), normalizers_[lane]};
            return lane < count_ && totals_[lane] >= stage.sure_fail &&
                   (totals_[lane] >= stage.sure_pass || job_.reference(layout).passes(exact, window));
        }));
        warp_.for_each_lane([&](int lane) {
            if ((survivors >> lane & 1) != 0) {
                tickets_[count_lanes(survivors & lanes_below(lane)) * stride_] = held_[lane];
            } else if (lane < count_) {
                scratch_.normalizers[held_[lane].id()] = 0;
            }
        });
        count_ = count_lanes(survivors);
    }

    const Warp& warp_;
    const SearchJob& job_;
    const Scratch& scratch_;
    Ticket* tickets_;
    int stride_;
    int count_;
    PerLane<Ticket> held_;
    PerLane<unsigned> table_bytes_;
    PerLane<float> normalizers_;
    PerLane<std::int32_t> totals_;
};

}  // namespace tandem::haar::workgroup
