#pragma once

#include "model/quick_model.hpp"
#include "search_job.hpp"
#include "workgroup/votes.hpp"

#include <tandem/devices/group.hpp>

#include <cstdint>

namespace tandem::haar::workgroup {

/// The tree that one lane takes through some windows. Past the stage's last, it has no vote.
///
/// It is made in two steps, so that a lane need not wait for memory: `load` uses nothing of what it reads.
template <Trees trees>
class LaneTree {
public:
    struct Loaded {
        QuickNode root;
        bool has_vote = false;
    };

    TANDEM_INLINE static Loaded load(const SearchJob& job, const QuickStage& stage, int tree) {
        return tree < stage.tree_count ? Loaded{job.quick_nodes[stage.first_root + tree], true} : Loaded{};
    }

    LaneTree() = default;
    TANDEM_INLINE explicit LaneTree(const Loaded& loaded) : tree_(loaded) {}

    TANDEM_INLINE std::int32_t vote(const SearchJob& job, const Window& window) const {
        return tree_.has_vote ? vote_of_tree<trees>(tree_.root, window, job) : 0;
    }

private:
    Loaded tree_;
};

template <>
class LaneTree<Trees::haar_stumps> {
    static constexpr int reads = QuickNode::max_corners;

public:
    struct Loaded {
        Term terms[reads];
        float threshold = 0;
        std::int32_t vote = 0;
    };

    TANDEM_INLINE static Loaded load(const SearchJob& job, const QuickStage& stage, unsigned tree) {
        const unsigned lane = tree % StumpBatch::lanes;
        Loaded loaded;
        if (static_cast<int>(tree - lane) >= stage.tree_count) return loaded;
        const StumpBatch& batch = job.stump_batches[stage.first_batch + tree / StumpBatch::lanes];
        for (int read = 0; read < reads; ++read) loaded.terms[read] = batch.terms[read][lane];
        loaded.threshold = batch.thresholds[lane];
        loaded.vote = batch.votes[lane];
        return loaded;
    }

    LaneTree() = default;
    TANDEM_INLINE explicit LaneTree(const Loaded& loaded) : threshold_(loaded.threshold), vote_(loaded.vote) {
        for (int read = 0; read < reads; ++read) {
            bytes_[read] = loaded.terms[read].bytes();
            coefficients_[read] = loaded.terms[read].coefficient();
        }
    }

    TANDEM_INLINE std::int32_t vote(const SearchJob& /*job*/, const Window& window) const {
        std::uint32_t sum = 0;
        for (int read = 0; read < reads; ++read) sum += coefficients_[read] * *add_bytes(window.entries, bytes_[read]);
        return is_below(sum, window.normalizer, threshold_) ? vote_ : 0;
    }

private:
    unsigned bytes_[reads];
    int coefficients_[reads];
    float threshold_;
    std::int32_t vote_;
};

}  // namespace tandem::haar::workgroup
