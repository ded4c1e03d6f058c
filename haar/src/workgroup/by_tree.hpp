#pragma once

#include "model/quick_model.hpp"
#include "search_job.hpp"
#include "workgroup/votes.hpp"

#include <tandem/devices/group.hpp>

#include <algorithm>
#include <cstdint>

/// Voting for few windows: all lanes of a warp are at the same window, each with a tree of its own.
namespace tandem::haar::workgroup {

/// The tree that one lane takes through the windows. Past the stage's last, it has no vote.
template <Trees trees>
class LaneTree {
public:
    LaneTree() = default;
    TANDEM_INLINE LaneTree(const SearchJob& job, const QuickStage& stage, int tree, const std::uint32_t* table)
        : table_(table),
          root_(job.quick_nodes[stage.first_root + std::min(tree, stage.tree_count - 1)]),
          has_vote_(tree < stage.tree_count) {}

    TANDEM_INLINE std::int32_t vote(const SearchJob& job, unsigned table_bytes, float normalizer) const {
        return has_vote_ ? vote_of_tree<trees>(root_, {add_bytes(table_, table_bytes), normalizer}, job) : 0;
    }

private:
    const std::uint32_t* table_ = nullptr;
    QuickNode root_;
    bool has_vote_ = false;
};

template <>
class LaneTree<Trees::haar_stumps> {
public:
    LaneTree() = default;
    TANDEM_INLINE LaneTree(const SearchJob& job, const QuickStage& stage, unsigned tree, const std::uint32_t* table) {
        // Only a warp that is wider than a batch can reach past the last.
        const unsigned lane = tree % StumpBatch::lanes;
        const bool has_batch = static_cast<int>(tree - lane) < stage.tree_count;
        const StumpBatch& batch = job.stump_batches[stage.first_batch + (has_batch ? tree / StumpBatch::lanes : 0)];
        for (int read = 0; read < reads; ++read) {
            const Term term = batch.terms[read][lane];
            entries_[read] = precomputed(table + term.offset());
            coefficients_[read] = term.coefficient();
        }
        threshold_ = batch.thresholds[lane];
        vote_ = has_batch ? batch.votes[lane] : 0;
    }

    TANDEM_INLINE std::int32_t vote(const SearchJob& /*job*/, unsigned table_bytes, float normalizer) const {
        std::uint32_t sum = 0;
        for (int read = 0; read < reads; ++read) sum += coefficients_[read] * *add_bytes(entries_[read], table_bytes);
        return is_below(sum, normalizer, threshold_) ? vote_ : 0;
    }

private:
    static constexpr int reads = QuickNode::max_corners;

    /// For the window at the start of the table.
    const std::uint32_t* entries_[reads];
    int coefficients_[reads];
    float threshold_;
    std::int32_t vote_;
};

}  // namespace tandem::haar::workgroup
