#pragma once

#include "model/model.hpp"
#include "model/narrow_sums.hpp"
#include "plan/tile.hpp"
#include "tuning.hpp"

#include <tandem/devices/kernel.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// The rectangles of a trained Haar feature share corners. With those merged, and named c0, c1, ..., every feature
/// that OpenCV's trainers make is one of three sums.
enum class Shape : std::uint8_t {
    edge,     ///< c0 + c1 - c2 - c3 + weight (c4 - c5)
    stripe,   ///< c0 + c1 - c2 - c3 + weight (c4 - c5 + c6 - c7)
    checker,  ///< weight (c0 + c1 + c2 + c3 - 2 (c4 + c5 + c6 + c7) + 4 c8)
    pattern,  ///< An LBP feature, whose 16 corners are one of c0 to c3 (across) plus one of c4 to c7 (down).
};

/// What a stage or a whole model is made of. Each kind has code of its own.
enum class Trees { haar_stumps, haar, lbp };

/// A node, compiled for one table layout.
struct alignas(16) QuickNode {
    static constexpr int max_corners = 9;
    static constexpr int max_weight = INT8_MAX;

    /// Flags in `packed`.
    static constexpr std::uint32_t left_is_node = 1 << 16;
    static constexpr std::uint32_t right_is_node = 1 << 17;
    static constexpr int shape_shift = 18;
    /// Its feature `is_narrow`.
    static constexpr std::uint32_t narrow = 1 << 20;
    static constexpr int weight_shift = 24;

    TANDEM_INLINE unsigned corner(int index) const {
        return index < max_corners - 1 ? corners[index] : packed & UINT16_MAX;
    }
    TANDEM_INLINE Shape shape() const { return static_cast<Shape>(packed >> shape_shift & 3); }
    bool is_narrow() const { return (packed & narrow) != 0; }
    TANDEM_INLINE int weight() const { return static_cast<std::int32_t>(packed) >> weight_shift; }

    std::uint16_t corners[max_corners - 1] = {};
    /// The last corner, the flags, the shape and the weight. As members they would each cost a GPU a load.
    std::uint32_t packed = 0;
    union {
        float threshold = 0;
        /// For a pattern, the model's node that has its subset.
        int exact_node;
    };
    /// A vote, or as the flags say the index of the next node.
    std::int32_t left = 0;
    std::int32_t right = 0;
};
static_assert(sizeof(QuickNode) == 32, "a GPU reads a node in two loads");

/// A table entry, relative to the window's own, and how often it counts in a feature's sum.
class Term {
public:
    Term() = default;
    Term(int coefficient, unsigned offset)
        : bits_(coefficient << byte_bits | static_cast<int>(offset * sizeof(std::uint32_t))) {}

    TANDEM_INLINE int coefficient() const { return bits_ >> byte_bits; }
    TANDEM_INLINE unsigned bytes() const { return bits_ & ((1 << byte_bits) - 1); }
    unsigned offset() const { return bytes() / sizeof(std::uint32_t); }

private:
    static constexpr int byte_bits = 18;

    std::int32_t bits_ = 0;
};

/// Haar stumps for the lanes of a warp that share a window. Each is a plain sum of terms, whatever its shape, so its
/// corners may come in any order. A lane without a stump has no vote.
struct alignas(128) StumpBatch {
    static constexpr int lanes = tuning::scratch_banks;

    Term terms[QuickNode::max_corners][lanes];
    float thresholds[lanes] = {};
    std::int32_t votes[lanes] = {};
};

/// A stage whose leaves are rounded to integer votes, which may be added in any order, 32 bits wide.
///
/// A total of `sure_pass` or more passes, and one below `sure_fail` fails, however the leaves were rounded. Between
/// the two, the Reference decides on `exact`. A stage that has no quick form has no trees and leaves every total in
/// doubt.
struct QuickStage {
    /// The roots lie side by side: edges, stripes, checkers, and of each the narrow ones first. The other two positions
    /// count from the first root.
    int first_root = 0;
    int first_stripe = 0;
    int first_checker = 0;

    int tree_count = 0;
    /// In a model of Haar stumps, where the stage's start in the list of `make_stump_batches`.
    int first_batch = 0;
    /// If no more windows than this enter the stage, a workgroup takes it and the rest with a tree for each lane.
    int few_windows = 0;
    /// Every tree is a single node, whose right vote is 0.
    bool only_stumps = true;
    std::int32_t sure_fail = INT32_MIN;
    std::int32_t sure_pass = INT32_MAX;
    Stage exact;
};

/// A model, compiled for the tables of both steps.
struct QuickModel {
    Trees trees = Trees::haar_stumps;
    /// For a step of 1, then of 2.
    TableLayout layouts[2];
    /// All stages for the first layout, then all for the second.
    std::vector<QuickStage> stages;
    std::vector<QuickNode> nodes;
    /// For each node that is not narrow.
    std::vector<std::vector<Piece>> pieces;
    /// The pieces are so many that it pays the CPU to build a table of 32 bits too.
    bool has_large_features = false;
};

QuickModel compile(const Model& model);

}  // namespace tandem::haar
