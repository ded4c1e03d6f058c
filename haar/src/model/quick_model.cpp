#include "model/quick_model.hpp"

#include "model/reference.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

namespace tandem::haar {
namespace {

/// A table entry and how often it counts in a feature's sum.
struct Term {
    int coefficient = 0;
    int offset = 0;
};

/// Whether integer arithmetic gives the sum that OpenCV's floats do.
bool sums_exactly(const Feature& feature) {
    constexpr float largest_exact_integer = 1 << std::numeric_limits<float>::digits;
    float largest_sum = 0;
    for (const Rectangle& rectangle : feature.rectangles) {
        if (std::trunc(rectangle.weight) != rectangle.weight || std::abs(rectangle.weight) > QuickNode::max_weight)
            return false;
        const int pixels = rectangle.width * rectangle.height * (feature.tilted ? 2 : 1);
        largest_sum += std::abs(rectangle.weight) * static_cast<float>(pixels * UINT8_MAX);
    }
    return largest_sum < largest_exact_integer;
}

std::vector<Term> merge_corners(const Feature& feature, const TableLayout& layout) {
    std::vector<Term> terms;
    const auto add = [&](int coefficient, int offset) {
        const auto same = std::ranges::find(terms, offset, &Term::offset);
        (same == terms.end() ? terms.emplace_back(Term{0, offset}) : *same).coefficient += coefficient;
    };
    for (const Rectangle& rectangle : feature.rectangles) {
        const Corners at = corners(rectangle, feature.tilted, layout);
        for (const int offset : at.added) add(static_cast<int>(rectangle.weight), offset);
        for (const int offset : at.subtracted) add(-static_cast<int>(rectangle.weight), offset);
    }
    std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
    std::ranges::sort(terms, {}, &Term::coefficient);
    return terms;
}

/// Fills in the shape, weight and corners, or returns nothing for a feature of no known shape.
std::optional<QuickNode> compile_feature(const Feature& feature, const TableLayout& layout) {
    if (!sums_exactly(feature)) return std::nullopt;
    std::vector<Term> terms = merge_corners(feature, layout);
    if (terms.empty() || terms.back().coefficient > QuickNode::max_weight) return std::nullopt;
    if (std::ranges::max(terms, {}, &Term::offset).offset > UINT16_MAX) return std::nullopt;

    const auto coefficients_are = [&](std::initializer_list<int> pattern) {
        return std::ranges::equal(terms, pattern, {}, &Term::coefficient);
    };
    const auto make_node = [&](Shape shape, int weight) {
        terms.resize(QuickNode::max_corners);
        QuickNode node;
        std::ranges::transform(terms.begin(), terms.end() - 1, node.corners, &Term::offset);
        node.packed =
            terms.back().offset | static_cast<int>(shape) << QuickNode::shape_shift | weight << QuickNode::weight_shift;
        return node;
    };
    const int weight = terms.back().coefficient;
    if (coefficients_are({-weight, -1, -1, 1, 1, weight})) return make_node(Shape::edge, weight);
    if (coefficients_are({-weight, -weight, -1, -1, 1, 1, weight, weight})) return make_node(Shape::stripe, weight);
    if (coefficients_are({-2, -2, -2, -2, 1, 1, 1, 1, 4})) return make_node(Shape::checker, 1);
    std::ranges::reverse(terms);
    if (coefficients_are({2, 2, 2, 2, -1, -1, -1, -1, -4})) return make_node(Shape::checker, -1);
    return std::nullopt;
}

/// Turns one stage into its quick form.
class StageCompiler {
public:
    StageCompiler(const Model& model, const Stage& stage, const TableLayout& layout)
        : stage_(stage),
          nodes_(model.nodes.data() + stage.first_node, model.nodes.data() + stage.end_node),
          layout_(layout) {}

    QuickStage add_to(std::vector<QuickNode>& quick_nodes) {
        if (!choose_vote_scale() || !compile_features()) return {.exact = stage_};

        std::vector<int> roots;
        for (int root = 0; root < std::ssize(nodes_); root += nodes_[root].tree_size) roots.push_back(root);
        const auto shape_of = [&](int root) { return compiled_[root].shape(); };
        std::ranges::stable_sort(roots, {}, shape_of);
        const auto first_of = [&](Shape shape) {
            return static_cast<int>(std::ranges::lower_bound(roots, shape, {}, shape_of) - roots.begin());
        };

        QuickStage quick{.first_root = static_cast<int>(quick_nodes.size()),
                         .first_stripe = first_of(Shape::stripe),
                         .first_checker = first_of(Shape::checker),
                         .tree_count = static_cast<int>(roots.size()),
                         .only_stumps = roots.size() == nodes_.size(),
                         .exact = stage_};
        quick_nodes.resize(quick_nodes.size() + roots.size());
        double threshold = stage_.threshold * votes_per_unit_;
        for (int tree = 0; tree < quick.tree_count; ++tree) {
            QuickNode root = link(roots[tree], 0, quick_nodes);
            if (quick.only_stumps) {
                threshold -= root.right;
                root.left -= root.right;
                root.right = 0;
            }
            quick_nodes[quick.first_root + tree] = root;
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
            const std::optional<QuickNode> compiled = compile_feature(node.feature, layout_);
            if (!compiled) return false;
            compiled_.push_back(*compiled);
        }
        return true;
    }

    /// Completes node `index` of the tree at `root`, and adds the nodes below it to the list.
    QuickNode link(int root, int index, std::vector<QuickNode>& quick_nodes) const {
        const Node& node = nodes_[root + index];
        QuickNode quick = compiled_[root + index];
        const auto follow = [&](const Branch& branch, std::uint32_t is_node) {
            if (branch.node == 0) return static_cast<std::int32_t>(std::lround(branch.leaf * votes_per_unit_));
            quick.packed |= is_node;
            const QuickNode child = link(root, branch.node, quick_nodes);
            quick_nodes.push_back(child);
            return static_cast<std::int32_t>(quick_nodes.size() - 1);
        };
        quick.threshold = node.threshold;
        quick.left = follow(node.left, QuickNode::left_is_node);
        quick.right = follow(node.right, QuickNode::right_is_node);
        return quick;
    }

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

}  // namespace

QuickModel compile(const Model& model) {
    QuickModel quick{.layouts = {make_layout(model, 1), make_layout(model, 2)}, .stages = {}, .nodes = {}};
    for (const TableLayout& layout : quick.layouts) {
        for (const Stage& stage : model.stages) {
            quick.stages.push_back(StageCompiler{model, stage, layout}.add_to(quick.nodes));
        }
    }
    return quick;
}

}  // namespace tandem::haar
