// Highway includes this file once for each instruction set.
#if defined(TANDEM_HAAR_SIMD_VOTES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_HAAR_SIMD_VOTES_INL
#undef TANDEM_HAAR_SIMD_VOTES_INL
#else
#define TANDEM_HAAR_SIMD_VOTES_INL
#endif

#include "cpu/simd_features-inl.hpp"
#include "model/quick_model.hpp"
#include "search_job.hpp"

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

/// A bit for each window, the first lowest.
struct Verdict {
    RowMask failed = 0;
    /// Only the Reference can tell these.
    RowMask doubtful = 0;
};

/// Adds up the votes of a stage for `count` vectors of windows at once.
template <class Windows, int count>
class Voters {
public:
    template <FeatureType type, bool only_stumps>
    static HWY_NOINLINE std::array<Verdict, count> judge(const SearchJob& job, const QuickStage& stage,
                                                         const Windows* windows) {
        const Votes totals =
            Voters{job, windows, std::make_index_sequence<count>{}}.template vote<type, only_stumps>(stage);
        std::array<Verdict, count> verdicts;
        for (int i = 0; i < count; ++i) {
            const RowMask failed = below(totals.of_vector[i], stage.sure_fail);
            verdicts[i] = {failed, below(totals.of_vector[i], stage.sure_pass) & ~failed};
        }
        return verdicts;
    }

private:
    static constexpr typename Windows::Integers integers{};
    using Vector = hn::Vec<typename Windows::Integers>;

    struct Votes {
        Split<Vector> of_vector[count];
    };

    template <std::size_t... index>
    HWY_INLINE Voters(const SearchJob& job, const Windows* windows, std::index_sequence<index...>)
        : job_(job), features_{Features<Windows>::of(windows[index])...} {}

    static HWY_INLINE RowMask below(const Split<Vector>& total, std::int32_t limit) {
        return Features<Windows>::to_bits(
            {total.even < hn::Set(integers, limit), total.odd < hn::Set(integers, limit)});
    }

    template <FeatureType type, bool only_stumps>
    HWY_INLINE Votes vote(const QuickStage& stage) const {
        Votes totals = the_same(0);
        const QuickNode* const roots = job_.quick_nodes + stage.first_root;
        if constexpr (type == FeatureType::lbp) {
            add_trees<Shape::pattern, only_stumps>(roots, roots + stage.tree_count, totals);
        } else {
            add_trees<Shape::edge, only_stumps>(roots, roots + stage.first_stripe, totals);
            add_trees<Shape::stripe, only_stumps>(roots + stage.first_stripe, roots + stage.first_checker, totals);
            add_trees<Shape::checker, only_stumps>(roots + stage.first_checker, roots + stage.tree_count, totals);
        }
        return totals;
    }

    static HWY_INLINE Votes the_same(std::int32_t vote) {
        Votes votes{};
        for (int i = 0; i < count; ++i) votes.of_vector[i] = {hn::Set(integers, vote), hn::Set(integers, vote)};
        return votes;
    }

    template <Shape shape, bool only_stumps>
    HWY_INLINE void add_trees(const QuickNode* root, const QuickNode* end, Votes& totals) const {
        if constexpr (only_stumps) {
            for (; root != end && root->is_narrow(); ++root) add_stump<shape, Sums::narrow>(*root, totals);
            if constexpr (Windows::may_have_wide_entries) {
                for (; root != end && job_.has_large_features; ++root) add_stump<shape, Sums::wide>(*root, totals);
            }
            for (; root != end; ++root) add_stump<shape, Sums::in_pieces>(*root, totals);
        } else {
            for (; root != end; ++root) {
                const Votes votes = vote_of_node<shape>(*root);
                for (int i = 0; i < count; ++i) {
                    totals.of_vector[i].even += votes.of_vector[i].even;
                    totals.of_vector[i].odd += votes.of_vector[i].odd;
                }
            }
        }
    }

    template <Shape shape, Sums how>
    HWY_INLINE void add_stump(const QuickNode& stump, Votes& totals) const {
        const Vector vote = hn::Set(integers, stump.left);
        for (int i = 0; i < count; ++i) {
            const auto left = features_[i].template goes_left<shape, how>(stump, job_);
            totals.of_vector[i] = {add_where(left.even, totals.of_vector[i].even, vote),
                                   add_where(left.odd, totals.of_vector[i].odd, vote)};
        }
    }

    /// Lanes may part ways, so both branches are taken.
    template <Shape shape>
    HWY_INLINE Votes vote_of_node(const QuickNode& node) const {
        constexpr bool is_lbp = shape == Shape::pattern;
        const Votes left = vote_of_branch<is_lbp>(node.left, (node.packed & QuickNode::left_is_node) != 0);
        const Votes right = vote_of_branch<is_lbp>(node.right, (node.packed & QuickNode::right_is_node) != 0);
        if (HWY_LIKELY(node.is_narrow())) return choose<shape, Sums::narrow>(node, left, right);
        if constexpr (Windows::may_have_wide_entries) {
            if (job_.has_large_features) return choose<shape, Sums::wide>(node, left, right);
        }
        return choose<shape, Sums::in_pieces>(node, left, right);
    }

    template <Shape shape, Sums how>
    HWY_INLINE Votes choose(const QuickNode& node, const Votes& left, const Votes& right) const {
        Votes votes{};
        for (int i = 0; i < count; ++i) {
            const auto is_left = features_[i].template goes_left<shape, how>(node, job_);
            votes.of_vector[i] = {hn::IfThenElse(is_left.even, left.of_vector[i].even, right.of_vector[i].even),
                                  hn::IfThenElse(is_left.odd, left.of_vector[i].odd, right.of_vector[i].odd)};
        }
        return votes;
    }

    template <bool is_lbp>
    HWY_INLINE Votes vote_of_branch(std::int32_t branch, bool is_node) const {
        return is_node ? vote_of_subtree<is_lbp>(job_.quick_nodes[branch]) : the_same(branch);
    }

    template <bool is_lbp>
    HWY_NOINLINE Votes vote_of_subtree(const QuickNode& node) const {
        if constexpr (is_lbp) {
            return vote_of_node<Shape::pattern>(node);
        } else {
            if (node.shape() == Shape::edge) return vote_of_node<Shape::edge>(node);
            if (node.shape() == Shape::stripe) return vote_of_node<Shape::stripe>(node);
            return vote_of_node<Shape::checker>(node);
        }
    }

    const SearchJob& job_;
    Features<Windows> features_[count];
};

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
