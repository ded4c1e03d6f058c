// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_STAGES_INL
#undef TANDEM_HAAR_SIMD_STAGES_INL
#else
#define TANDEM_HAAR_SIMD_STAGES_INL
#endif

#include "cpu/simd_tables-inl.hpp"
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

/// A vector's worth of windows side by side, of which at least one is alive.
struct Run {
    int column = 0;
    int row = 0;
};

/// Adds up the votes of a stage for `count` runs at once. Every read is one load of adjacent entries.
template <int max_lanes, int count>
class Voters {
public:
    using Integers = hn::CappedTag<std::int32_t, max_lanes>;
    using Vector = hn::Vec<Integers>;
    static constexpr Integers integers{};

    struct Votes {
        Vector of_run[count];
    };

    Voters(const SimdTables& tables, const Run* runs, const QuickNode* nodes) : nodes_(nodes) {
        for (int run = 0; run < count; ++run) {
            windows_[run] = reinterpret_cast<const std::int32_t*>(tables.window(runs[run].column, runs[run].row));
            normalizers_[run] = hn::LoadU(floats, tables.normalizers(runs[run].column, runs[run].row));
        }
    }

    template <bool only_stumps>
    HWY_INLINE Votes vote(const QuickStage& stage) const {
        Votes totals = the_same(0);
        const QuickNode* const roots = nodes_ + stage.first_root;
        add_trees<Shape::edge, only_stumps>(roots, roots + stage.first_stripe, totals);
        add_trees<Shape::stripe, only_stumps>(roots + stage.first_stripe, roots + stage.first_checker, totals);
        add_trees<Shape::checker, only_stumps>(roots + stage.first_checker, roots + stage.tree_count, totals);
        return totals;
    }

private:
    using Floats = hn::RebindToFloat<Integers>;
    static constexpr Floats floats{};

    HWY_INLINE Vector corner(const QuickNode& node, int index, int run) const {
        return hn::LoadU(integers, windows_[run] + node.corner(index));
    }

    template <Shape shape>
    HWY_INLINE Vector feature_sum(const QuickNode& node, int run) const {
        const Vector weight = hn::Set(integers, node.weight());
        if constexpr (shape == Shape::edge) {
            return weight * (corner(node, 5, run) - corner(node, 0, run)) +
                   (corner(node, 3, run) + corner(node, 4, run) - corner(node, 1, run) - corner(node, 2, run));
        } else if constexpr (shape == Shape::stripe) {
            return weight *
                       (corner(node, 6, run) + corner(node, 7, run) - corner(node, 0, run) - corner(node, 1, run)) +
                   (corner(node, 4, run) + corner(node, 5, run) - corner(node, 2, run) - corner(node, 3, run));
        } else {
            const Vector inner = hn::ShiftLeft<1>(corner(node, 8, run)) - corner(node, 0, run) - corner(node, 1, run) -
                                 corner(node, 2, run) - corner(node, 3, run);
            return weight * (inner + inner + corner(node, 4, run) + corner(node, 5, run) + corner(node, 6, run) +
                             corner(node, 7, run));
        }
    }

    template <Shape shape>
    HWY_INLINE hn::Mask<Integers> goes_left(const QuickNode& node, int run) const {
        const auto value = hn::ConvertTo(floats, feature_sum<shape>(node, run)) * normalizers_[run];
        return hn::RebindMask(integers, value < hn::Set(floats, node.threshold));
    }

    static HWY_INLINE Votes the_same(std::int32_t vote) {
        Votes votes;
        for (int run = 0; run < count; ++run) votes.of_run[run] = hn::Set(integers, vote);
        return votes;
    }

    template <Shape shape, bool only_stumps>
    HWY_INLINE void add_trees(const QuickNode* root, const QuickNode* end, Votes& totals) const {
        for (; root != end; ++root) {
            if constexpr (only_stumps) {
                const Vector vote = hn::Set(integers, root->left);
                for (int run = 0; run < count; ++run) {
                    totals.of_run[run] += hn::IfThenElseZero(goes_left<shape>(*root, run), vote);
                }
            } else {
                const Votes votes = vote_of_node<shape>(*root);
                for (int run = 0; run < count; ++run) totals.of_run[run] += votes.of_run[run];
            }
        }
    }

    /// Lanes may part ways, so both branches are taken.
    template <Shape shape>
    HWY_INLINE Votes vote_of_node(const QuickNode& node) const {
        const Votes left = vote_of_branch(node.left, (node.packed & QuickNode::left_is_node) != 0);
        const Votes right = vote_of_branch(node.right, (node.packed & QuickNode::right_is_node) != 0);
        Votes votes;
        for (int run = 0; run < count; ++run) {
            votes.of_run[run] = hn::IfThenElse(goes_left<shape>(node, run), left.of_run[run], right.of_run[run]);
        }
        return votes;
    }

    HWY_INLINE Votes vote_of_branch(std::int32_t branch, bool is_node) const {
        return is_node ? vote_of_subtree(nodes_[branch]) : the_same(branch);
    }

    HWY_NOINLINE Votes vote_of_subtree(const QuickNode& node) const {
        if (node.shape() == Shape::edge) return vote_of_node<Shape::edge>(node);
        if (node.shape() == Shape::stripe) return vote_of_node<Shape::stripe>(node);
        return vote_of_node<Shape::checker>(node);
    }

    const QuickNode* nodes_;
    const std::int32_t* windows_[count];
    hn::Vec<Floats> normalizers_[count];
};

/// Takes the living windows of a tile through a stage.
class SimdStages {
public:
    SimdStages(const SearchJob& job, const SimdTables& tables)
        : job_(job), tables_(tables), runs_(job.tile_rows * Tile::max_columns) {}

    /// Clears the bits of the windows that fail. Returns false if none was alive.
    bool run(const QuickStage& stage, std::span<RowMask> alive) {
        int windows = 0;
        for (const RowMask row : alive) windows += std::popcount(row);
        if (windows != 0) judge<most_lanes>(stage, windows, alive);
        return windows != 0;
    }

private:
    static constexpr int most_lanes = hn::MaxLanes(hn::CappedTag<std::int32_t, tuning::cpu_most_lanes>{});

    /// Takes shorter vectors, whose loads cost less, if too few lanes would hold a living window.
    template <int lanes>
    void judge(const QuickStage& stage, int windows, std::span<RowMask> alive) {
        const int runs = cover<lanes>(alive);
        if constexpr (lanes > tuning::cpu_fewest_lanes) {
            if (windows < runs * lanes * tuning::cpu_least_occupancy) return judge<lanes / 2>(stage, windows, alive);
        }
        judge_runs<lanes>(stage, runs, alive);
    }

    /// Covers the living windows with as few runs as can be, and returns their number.
    template <int lanes>
    int cover(std::span<const RowMask> alive) {
        int count = 0;
        for (int row = 0; row < std::ssize(alive); ++row) {
            for (RowMask rest = alive[row]; rest != 0;) {
                const int column = std::min(std::countr_zero(rest), Tile::max_columns - lanes);
                runs_[count++] = {column, row};
                rest &= ~(lane_bits(lanes) << column);
            }
        }
        return count;
    }

    static constexpr RowMask lane_bits(int lanes) { return (RowMask{1} << lanes) - 1; }

    template <int lanes, int batch = tuning::cpu_vectors_per_batch>
    void judge_runs(const QuickStage& stage, int count, std::span<RowMask> alive) const {
        const auto judge_next = stage.only_stumps ? &SimdStages::judge_batch<lanes, batch, true>
                                                  : &SimdStages::judge_batch<lanes, batch, false>;
        for (; count >= batch; count -= batch) (this->*judge_next)(stage, &runs_[count - batch], alive);
        if constexpr (batch > 1) judge_runs<lanes, batch / 2>(stage, count, alive);
    }

    template <int lanes, int batch, bool only_stumps>
    HWY_NOINLINE void judge_batch(const QuickStage& stage, const Run* runs, std::span<RowMask> alive) const {
        const auto totals = Voters<lanes, batch>{tables_, runs, job_.quick_nodes}.template vote<only_stumps>(stage);
        const hn::CappedTag<std::int32_t, lanes> integers;
        for (int index = 0; index < batch; ++index) {
            const auto [column, row] = runs[index];
            const auto total = totals.of_run[index];
            RowMask failed = SimdTables::to_bits(integers, total < hn::Set(integers, stage.sure_fail)) << column;
            const RowMask not_sure = SimdTables::to_bits(integers, total < hn::Set(integers, stage.sure_pass))
                                     << column;
            if (const RowMask doubtful = not_sure & ~failed & alive[row]) failed |= failing(stage.exact, doubtful, row);
            alive[row] &= ~failed;
        }
    }

    HWY_NOINLINE RowMask failing(const Stage& stage, RowMask windows, int row) const {
        RowMask failed = 0;
        for (; windows != 0; windows &= windows - 1) {
            const int column = std::countr_zero(windows);
            if (!passes(stage, job_.exact_nodes, tables_.window(column, row), tables_.layout(),
                        *tables_.normalizers(column, row))) {
                failed |= RowMask{1} << column;
            }
        }
        return failed;
    }

    const SearchJob& job_;
    const SimdTables& tables_;
    std::vector<Run> runs_;
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
