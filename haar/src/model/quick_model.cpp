#include "model/quick_model.hpp"

#include "model/reference.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace tandem::haar {
namespace {

/// A table entry and how often it counts in a feature's sum.
struct Corner {
    int coefficient = 0;
    int offset = 0;
};

/// Whether integer arithmetic gives the sum that OpenCV's floats do.
bool sums_exactly(const Feature& feature) {
    constexpr float largest_exact_integer = 1 << std::numeric_limits<float>::digits;
    float largest_part = 0;
    for (const Rectangle& rectangle : feature.rectangles) {
        if (std::trunc(rectangle.weight) != rectangle.weight || std::abs(rectangle.weight) > QuickNode::max_weight)
            return false;
        const int pixels = rectangle.width * rectangle.height * (feature.tilted ? 2 : 1);
        largest_part += std::abs(rectangle.weight) * static_cast<float>(pixels * UINT8_MAX);
    }
    return largest_part < largest_exact_integer;
}

std::vector<Corner> merge_corners(const Feature& feature, const TableLayout& layout) {
    std::vector<Corner> merged;
    const auto add = [&](int coefficient, int offset) {
        const auto same = std::ranges::find(merged, offset, &Corner::offset);
        (same == merged.end() ? merged.emplace_back(Corner{0, offset}) : *same).coefficient += coefficient;
    };
    for (const Rectangle& rectangle : feature.rectangles) {
        const Corners at = corners(rectangle, feature.tilted, layout);
        for (const int offset : at.added) add(static_cast<int>(rectangle.weight), offset);
        for (const int offset : at.subtracted) add(-static_cast<int>(rectangle.weight), offset);
    }
    std::erase_if(merged, [](const Corner& corner) { return corner.coefficient == 0; });
    return merged;
}

/// Nothing if an offset is too large for a node.
std::optional<QuickNode> make_node(Shape shape, int weight, std::vector<int> offsets) {
    if (std::ranges::max(offsets) > UINT16_MAX) return std::nullopt;
    offsets.resize(QuickNode::max_corners);
    QuickNode node;
    std::copy(offsets.begin(), offsets.end() - 1, node.corners);
    node.packed =
        offsets.back() | static_cast<int>(shape) << QuickNode::shape_shift | weight << QuickNode::weight_shift;
    return node;
}

/// The offsets of the corners in the order of `coefficients`, or nothing unless those are just the ones that they have.
std::optional<std::vector<int>> arrange(std::vector<Corner> merged, std::initializer_list<int> coefficients) {
    if (merged.size() != coefficients.size()) return std::nullopt;
    std::vector<int> offsets;
    for (const int coefficient : coefficients) {
        const auto corner = std::ranges::find(merged, coefficient, &Corner::coefficient);
        if (corner == merged.end()) return std::nullopt;
        offsets.push_back(corner->offset);
        merged.erase(corner);
    }
    return offsets;
}

/// Fills in the shape, weight and corners, or returns nothing for a feature of no known shape.
std::optional<QuickNode> compile_haar(const Feature& feature, const TableLayout& layout) {
    if (!sums_exactly(feature)) return std::nullopt;
    const std::vector<Corner> merged = merge_corners(feature, layout);
    if (merged.empty()) return std::nullopt;
    const int weight = std::ranges::max(merged, {}, &Corner::coefficient).coefficient;
    if (weight > QuickNode::max_weight) return std::nullopt;

    if (auto offsets = arrange(merged, {1, 1, -1, -1, weight, -weight}))
        return make_node(Shape::edge, weight, *offsets);
    if (auto offsets = arrange(merged, {1, 1, -1, -1, weight, -weight, weight, -weight})) {
        return make_node(Shape::stripe, weight, *offsets);
    }
    if (auto offsets = arrange(merged, {1, 1, 1, 1, -2, -2, -2, -2, 4})) return make_node(Shape::checker, 1, *offsets);
    if (auto offsets = arrange(merged, {-1, -1, -1, -1, 2, 2, 2, 2, -4}))
        return make_node(Shape::checker, -1, *offsets);
    return std::nullopt;
}

std::optional<QuickNode> compile_lbp(const Feature& feature, const TableLayout& layout) {
    const Rectangle& cell = feature.rectangles[0];
    std::vector<int> offsets(8);
    for (int line = 0; line < 4; ++line) {
        offsets[line] = layout.offset(cell.x + line * cell.width, 0);
        offsets[4 + line] = layout.offset(0, cell.y + line * cell.height);
    }
    return make_node(Shape::pattern, 0, offsets);
}

/// Turns one stage into its quick form.
class StageCompiler {
public:
    StageCompiler(const Model& model, const Stage& stage, const TableLayout& layout)
        : feature_type_(model.feature_type),
          stage_(stage),
          nodes_(model.nodes.data() + stage.first_node, model.nodes.data() + stage.end_node),
          layout_(layout) {}

    QuickStage add_to(QuickModel& model) {
        if (!choose_vote_scale() || !compile_features()) return {.exact = stage_};

        std::vector<int> roots;
        for (int root = 0; root < std::ssize(nodes_); root += nodes_[root].tree_size) roots.push_back(root);
        const auto shape_of = [&](int root) { return compiled_[root].shape(); };
        std::ranges::stable_sort(roots, {}, [&](int root) {
            return std::pair{shape_of(root), !compiled_[root].is_narrow()};
        });
        const auto first_of = [&](Shape shape) {
            return static_cast<int>(std::ranges::lower_bound(roots, shape, {}, shape_of) - roots.begin());
        };

        QuickStage quick{.first_root = static_cast<int>(model.nodes.size()),
                         .first_stripe = first_of(Shape::stripe),
                         .first_checker = first_of(Shape::checker),
                         .tree_count = static_cast<int>(roots.size()),
                         .only_stumps = roots.size() == nodes_.size(),
                         .exact = stage_};
        model.nodes.resize(model.nodes.size() + roots.size());
        double threshold = stage_.threshold * votes_per_unit_;
        for (int tree = 0; tree < quick.tree_count; ++tree) {
            QuickNode root = link(roots[tree], 0, model);
            if (quick.only_stumps) {
                threshold -= root.right;
                root.left -= root.right;
                root.right = 0;
            }
            put(root, roots[tree], quick.first_root + tree, model);
        }

        // Each vote is off by at most a half, and the rounding of OpenCV's doubles by far less than one in all.
        const double doubt = 0.5 * quick.tree_count + 1;
        quick.sure_fail = saturate(std::floor(threshold - doubt));
        quick.sure_pass = saturate(std::ceil(threshold + doubt));
        return quick;
    }

private:
    static std::int32_t saturate(double votes) {
        return static_cast<std::int32_t>(std::clamp<double>(votes, INT32_MIN, INT32_MAX));
    }

    /// As fine as possible, with room for the difference of two totals.
    bool choose_vote_scale() {
        constexpr double largest_total_votes = 1 << 29;
        double largest_total = 0;
        for (const Node& node : nodes_) {
            if (!std::isfinite(node.left.leaf) || !std::isfinite(node.right.leaf)) return false;
            largest_total += std::max(std::abs(node.left.leaf), std::abs(node.right.leaf));
        }
        if (largest_total == 0 || std::isnan(stage_.threshold)) return false;
        votes_per_unit_ = largest_total_votes / largest_total;
        return true;
    }

    bool compile_features() {
        for (const Node& node : nodes_) {
            const std::optional<QuickNode> compiled = feature_type_ == FeatureType::haar
                                                          ? compile_haar(node.feature, layout_)
                                                          : compile_lbp(node.feature, layout_);
            if (!compiled) return false;
            compiled_.push_back(*compiled);
            if (is_narrow(feature_type_, node.feature)) compiled_.back().packed |= QuickNode::narrow;
        }
        return true;
    }

    /// Completes node `index` of the tree at `root`, and adds the nodes below it to the list.
    QuickNode link(int root, int index, QuickModel& model) const {
        const Node& node = nodes_[root + index];
        QuickNode quick = compiled_[root + index];
        const auto follow = [&](const Branch& branch, std::uint32_t is_node) {
            if (branch.node == 0) return static_cast<std::int32_t>(std::lround(branch.leaf * votes_per_unit_));
            quick.packed |= is_node;
            const QuickNode child = link(root, branch.node, model);
            const auto place = static_cast<std::int32_t>(model.nodes.size());
            model.nodes.emplace_back();
            put(child, root + branch.node, place, model);
            return place;
        };
        if (feature_type_ == FeatureType::haar) {
            quick.threshold = node.threshold;
        } else {
            quick.exact_node = stage_.first_node + root + index;
        }
        quick.left = follow(node.left, QuickNode::left_is_node);
        quick.right = follow(node.right, QuickNode::right_is_node);
        return quick;
    }

    /// Takes the quick form of the stage's node `index`.
    void put(const QuickNode& quick, int index, int place, QuickModel& model) const {
        model.nodes[place] = quick;
        model.pieces.resize(model.nodes.size());
        if (!quick.is_narrow()) model.pieces[place] = cut_into_pieces(feature_type_, nodes_[index].feature, layout_);
    }

    FeatureType feature_type_;
    Stage stage_;
    std::span<const Node> nodes_;
    TableLayout layout_;
    double votes_per_unit_ = 0;
    std::vector<QuickNode> compiled_;
};

TableLayout make_layout(const Model& model, int step) {
    const int plane = divide_up(pixels_covered(Tile::max_columns, step, model.window.width) + 1, step);
    const int row = plane * step;
    const bool tilted = std::ranges::any_of(model.nodes, [](const Node& node) { return node.feature.tilted; });
    // With an odd pitch, the entries of a column lie in different banks of scratch.
    return {.step = step, .plane = plane, .tilted = tilted ? row : 0, .pitch = (tilted ? 2 * row : row) | 1};
}

/// The most windows for which a stage costs less with a tree for each lane than with a window for each.
///
/// The first leaves lanes idle in its last batch, and a step of it costs more. The second leaves them idle while the
/// deepest column of its list is finished: for a mean of m windows in a bank, that has about m + 2.1 sqrt(m).
int break_even(int tree_count, double cost_by_tree) {
    constexpr int lanes = StumpBatch::lanes;
    const double busy_share = tree_count / (cost_by_tree * std::max(divide_up(tree_count, lanes), 1) * lanes);
    return static_cast<int>(lanes * std::pow(2.1 * busy_share / (1 - busy_share), 2));
}

bool has_large_features(const QuickModel& quick) {
    double pieces = 0;
    for (const std::vector<Piece>& of_node : quick.pieces) pieces += static_cast<double>(of_node.size());
    const double cost_of_node = quick.trees == Trees::lbp ? tuning::cpu_cost_of_pattern : 1;
    return pieces > static_cast<double>(quick.nodes.size()) * cost_of_node * tuning::cpu_most_pieces_per_node;
}

void prepare_for_warps(QuickModel& quick) {
    const double cost_by_tree =
        quick.trees == Trees::haar_stumps ? tuning::cost_of_stump_batch : tuning::cost_of_tree_batch;
    for (std::size_t index = 1; index < quick.stages.size(); ++index) {
        const QuickStage& before = quick.stages[index - 1];
        QuickStage& stage = quick.stages[index];
        stage.first_batch = before.first_batch + divide_up(before.tree_count, StumpBatch::lanes);
        stage.few_windows = std::min(break_even(stage.tree_count, cost_by_tree), tuning::workgroup_items);
    }
}

}  // namespace

QuickModel compile(const Model& model) {
    QuickModel quick{
        .layouts = {make_layout(model, 1), make_layout(model, 2)}, .stages = {}, .nodes = {}, .pieces = {}};
    for (const TableLayout& layout : quick.layouts) {
        for (const Stage& stage : model.stages) {
            quick.stages.push_back(StageCompiler{model, stage, layout}.add_to(quick));
        }
    }
    if (!std::ranges::all_of(quick.stages, &QuickStage::only_stumps)) quick.trees = Trees::haar;
    if (model.feature_type == FeatureType::lbp) quick.trees = Trees::lbp;
    quick.has_large_features = has_large_features(quick);
    prepare_for_warps(quick);
    return quick;
}

}  // namespace tandem::haar
