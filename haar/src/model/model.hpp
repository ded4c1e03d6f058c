#pragma once

#include <tandem/haar/cascade.hpp>
#include <tandem/haar/image.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// A weighted rectangle of pixels, relative to the window. A tilted one hangs from (x, y), with its width running
/// down to the right and its height down to the left.
struct Rectangle {
    std::uint8_t x = 0;
    std::uint8_t y = 0;
    std::uint8_t width = 0;
    std::uint8_t height = 0;
    float weight = 0;
};

/// A Haar feature is the weighted sum of its rectangles. An LBP feature has one, the top left of 3x3 equal cells, and
/// is a pattern of 8 bits that compare the outer cells with the centre.
struct Feature {
    static constexpr int max_rectangles = 3;

    /// Those that the file leaves out are empty and weigh nothing.
    Rectangle rectangles[max_rectangles];
    bool tilted = false;
};

/// One way out of a node.
struct Branch {
    /// The next node, counted from the root of the tree, or 0 at a leaf.
    int node = 0;
    float leaf = 0;
};

/// A window takes the left branch if its Haar feature, normalised by its contrast, is below the threshold, or if its
/// LBP pattern is in the subset.
struct Node {
    /// A bit for each of the 256 patterns.
    static constexpr int subset_words = 8;

    Feature feature;
    float threshold = 0;
    std::uint32_t subset[subset_words] = {};
    Branch left;
    Branch right;
    /// In a root, the number of nodes in its tree. They follow it, each after its one parent.
    int tree_size = 0;
};

/// A window fails a stage if the leaves that it reaches in the stage's trees add up to less than the threshold.
struct Stage {
    int first_node = 0;
    int end_node = 0;
    float threshold = 0;
};

/// A cascade as its file describes it, checked: it has a stage, no feature leaves the window, and no tree loops.
/// Stages and nodes are plain data, which devices read as they are.
struct Model {
    FeatureType feature_type = FeatureType::haar;
    Size window;
    std::vector<Stage> stages;
    std::vector<Node> nodes;
};

}  // namespace tandem::haar
