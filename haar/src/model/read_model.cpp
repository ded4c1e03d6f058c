#include "model/read_model.hpp"

#include "limits.hpp"
#include "model/xml_values.hpp"
#include "text.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

namespace tandem::haar {
namespace {

using Tree = std::vector<Node>;

/// In the new format: the left link, the right link, the feature's index, and the threshold or the subset.
std::size_t values_per_node(FeatureType type) {
    return 3 + (type == FeatureType::haar ? 1 : Node::subset_words);
}

/// Calls `read` for each item, and puts the item's name and number in front of what it throws.
template <class Read>
void read_each(const std::vector<pugi::xml_node>& items, const char* item_name, Read read) {
    for (std::size_t index = 0; index < items.size(); ++index) {
        try {
            read(items[index]);
        } catch (const Error& error) {
            throw Error(item_name + (" " + std::to_string(index)) + ": " + error.what());
        }
    }
}

Size to_window(double width, double height) {
    const Size window{xml::to_integer(width), xml::to_integer(height)};
    if (std::min(window.width, window.height) < limits::min_window_side ||
        std::max(window.width, window.height) > limits::max_window_side) {
        throw Error("the window is " + to_string(window) + ", but its sides must be " +
                    std::to_string(limits::min_window_side) + " to " + std::to_string(limits::max_window_side) +
                    " pixels");
    }
    return window;
}

/// How much of the window a rectangle of the file stands for.
enum class Reach { upright, tilted, three_by_three };

/// From x, y, width and height.
Rectangle to_rectangle(const std::vector<double>& values, Reach reach, Size window) {
    const std::int64_t x = xml::to_integer(values[0]);
    const std::int64_t y = xml::to_integer(values[1]);
    const std::int64_t width = xml::to_integer(values[2]);
    const std::int64_t height = xml::to_integer(values[3]);
    const int cells = reach == Reach::three_by_three ? 3 : 1;
    const std::int64_t left = reach == Reach::tilted ? x - height : x;
    const std::int64_t bottom = y + cells * height + (reach == Reach::tilted ? width : 0);
    if (std::min({left, y, width, height}) < 0 || x + cells * width > window.width || bottom > window.height) {
        const char* const what = reach == Reach::upright  ? "the rectangle "
                                 : reach == Reach::tilted ? "the tilted rectangle "
                                                          : "a grid of 3x3 cells like ";
        throw Error(what + to_string(Size{static_cast<int>(width), static_cast<int>(height)}) + " at " +
                    std::to_string(x) + "," + std::to_string(y) + " reaches outside the " + to_string(window) +
                    " window");
    }
    const auto byte = [](std::int64_t value) { return static_cast<std::uint8_t>(value); };
    return {byte(x), byte(y), byte(width), byte(height), 0};
}

Feature read_haar_feature(pugi::xml_node element, Size window) {
    Feature feature;
    feature.tilted = !element.child("tilted").empty() && xml::number(element, "tilted") != 0;
    const std::vector<pugi::xml_node> rectangles = xml::items(element, "rects");
    if (rectangles.size() > Feature::max_rectangles) throw Error("a feature has more than three rectangles");
    std::ranges::transform(rectangles, feature.rectangles, [&](pugi::xml_node item) {
        const std::vector<double> values = xml::numbers(item, 5);
        Rectangle rectangle = to_rectangle(values, feature.tilted ? Reach::tilted : Reach::upright, window);
        rectangle.weight = static_cast<float>(values[4]);
        return rectangle;
    });
    return feature;
}

Feature read_lbp_feature(pugi::xml_node element, Size window) {
    return {.rectangles = {to_rectangle(xml::numbers(xml::child(element, "rect"), 4), Reach::three_by_three, window)}};
}

void add_tree(Model& model, Tree tree) {
    const int size = static_cast<int>(tree.size());
    if (size > limits::max_tree_nodes) {
        throw Error("it has more than " + std::to_string(limits::max_tree_nodes) + " nodes");
    }
    std::vector<bool> has_parent(size);
    for (int parent = 0; parent < size; ++parent) {
        for (const int child : {tree[parent].left.node, tree[parent].right.node}) {
            if (child == 0) continue;
            if (child < 0 || child >= size) throw Error("it has no node " + std::to_string(child));
            if (child <= parent || has_parent[child]) throw Error("it loops at node " + std::to_string(child));
            has_parent[child] = true;
        }
    }
    tree.front().tree_size = size;
    model.nodes.insert(model.nodes.end(), tree.begin(), tree.end());
}

/// The formats name a stage's parts differently, and differ in how they write a tree.
template <class ReadTree>
Model read_stages(pugi::xml_node cascade, FeatureType type, Size window, const char* trees_name,
                  const char* threshold_name, ReadTree read_tree) {
    // OpenCV lowers every stage's threshold by this much as it loads a model.
    constexpr float threshold_slack = 1e-5F;

    Model model{.feature_type = type, .window = window, .stages = {}, .nodes = {}};
    read_each(xml::items(cascade, "stages"), "stage", [&](pugi::xml_node stage) {
        const int first_node = static_cast<int>(model.nodes.size());
        read_each(xml::items(stage, trees_name), "tree",
                  [&](pugi::xml_node tree) { add_tree(model, read_tree(tree)); });
        const float threshold = static_cast<float>(xml::number(stage, threshold_name)) - threshold_slack;
        model.stages.push_back({first_node, static_cast<int>(model.nodes.size()), threshold});
    });
    return model;
}

template <class Item>
const Item& look_up(const std::vector<Item>& items, double number, const char* item_name) {
    const int index = xml::to_integer(number);
    if (index < 0 || index >= std::ssize(items)) {
        throw Error(std::string{"there is no "} + item_name + " " + std::to_string(index));
    }
    return items[index];
}

bool has_only_stumps(pugi::xml_node cascade, FeatureType type) {
    for (const pugi::xml_node stage : cascade.child("stages").children()) {
        for (const pugi::xml_node tree : stage.child("weakClassifiers").children()) {
            if (xml::words(tree.child("internalNodes")).size() > values_per_node(type)) return false;
        }
    }
    return true;
}

Tree read_new_tree(pugi::xml_node element, FeatureType type, const std::vector<Feature>& features, bool only_stumps) {
    const std::vector<double> values = xml::numbers(xml::child(element, "internalNodes"));
    const std::size_t per_node = values_per_node(type);
    if (values.empty() || values.size() % per_node != 0) {
        throw Error("a node does not have " + std::to_string(per_node) + " numbers");
    }
    const std::vector<double> leaves = xml::numbers(xml::child(element, "leafValues"));
    const auto to_branch = [&](double link) {
        return link > 0 ? Branch{.node = xml::to_integer(link)}
                        : Branch{.leaf = static_cast<float>(look_up(leaves, -link, "leaf"))};
    };

    Tree tree;
    for (std::size_t at = 0; at < values.size(); at += per_node) {
        Node& node = tree.emplace_back(Node{.feature = look_up(features, values[at + 2], "feature"),
                                            .left = to_branch(only_stumps ? 0 : values[at]),
                                            .right = to_branch(only_stumps ? -1 : values[at + 1])});
        if (type == FeatureType::haar) {
            node.threshold = static_cast<float>(values[at + 3]);
        } else {
            std::transform(&values[at + 3], values.data() + at + per_node, node.subset, xml::to_integer);
        }
    }
    return tree;
}

FeatureType read_feature_type(pugi::xml_node cascade) {
    const std::vector<std::string> words = xml::words(xml::child(cascade, "featureType"));
    const std::string name = words.empty() ? "of no type" : words.front();
    if (name == "HAAR") return FeatureType::haar;
    if (name == "LBP") return FeatureType::lbp;
    throw Error("its features are " + name + ", not HAAR or LBP");
}

Model read_new_format(pugi::xml_node cascade) {
    const FeatureType type = read_feature_type(cascade);
    const Size window = to_window(xml::number(cascade, "width"), xml::number(cascade, "height"));
    const auto read_feature = type == FeatureType::haar ? read_haar_feature : read_lbp_feature;
    std::vector<Feature> features;
    read_each(xml::items(cascade, "features"), "feature",
              [&](pugi::xml_node feature) { features.push_back(read_feature(feature, window)); });
    // In such a model OpenCV takes the leaves in order, whatever the links say.
    const bool only_stumps = has_only_stumps(cascade, type);
    return read_stages(cascade, type, window, "weakClassifiers", "stageThreshold",
                       [&](pugi::xml_node tree) { return read_new_tree(tree, type, features, only_stumps); });
}

Branch read_old_branch(pugi::xml_node node, const char* link_name, const char* leaf_name) {
    if (!node.child(link_name)) return {.leaf = static_cast<float>(xml::number(node, leaf_name))};
    const int link = xml::to_integer(xml::number(node, link_name));
    if (link == 0) throw Error("it loops at node 0");
    return {.node = link};
}

Tree read_old_tree(pugi::xml_node element, Size window) {
    Tree tree;
    for (const pugi::xml_node node : element.children("_")) {
        Feature feature = read_haar_feature(xml::child(node, "feature"), window);
        // OpenCV drops such a rectangle as it converts the model to the new format.
        if (std::abs(feature.rectangles[2].weight) < std::numeric_limits<float>::epsilon()) feature.rectangles[2] = {};
        tree.push_back({.feature = feature,
                        .threshold = static_cast<float>(xml::number(node, "threshold")),
                        .left = read_old_branch(node, "left_node", "left_val"),
                        .right = read_old_branch(node, "right_node", "right_val")});
    }
    if (tree.empty()) throw Error("it has no nodes");
    return tree;
}

Model read_old_format(pugi::xml_node cascade) {
    const std::vector<double> size = xml::numbers(xml::child(cascade, "size"), 2);
    const Size window = to_window(size[0], size[1]);
    return read_stages(cascade, FeatureType::haar, window, "trees", "stage_threshold",
                       [&](pugi::xml_node tree) { return read_old_tree(tree, window); });
}

/// What a text is instead of XML, if its start tells. Null otherwise.
const char* describe_other_format(std::string_view text) {
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return "it is empty";
    if (text.starts_with("\x1f\x8b")) return "it is compressed with gzip; unpack it first";
    if (text.starts_with("%YAML")) return "it is YAML, and only XML is read";
    if (text.starts_with("version https://git-lfs"))
        return "it is a Git LFS pointer; run git lfs pull to get the model";
    return nullptr;
}

}  // namespace

Model read_model(std::string_view text) {
    if (text.size() > limits::max_model_bytes) {
        throw Error("it is past the limit of " + std::to_string(limits::max_model_bytes >> 20) + " MiB");
    }
    if (const char* const other = describe_other_format(text)) throw Error(other);

    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(text.data(), text.size(), pugi::parse_cdata | pugi::parse_escapes);
    // A document that breaks off keeps what came before, and its root says more than the parser's complaint.
    const std::string root = document.document_element().name();
    if (root.empty()) throw Error("it is not XML");
    if (root == "html" || root == "HTML")
        throw Error("it is a web page; download the raw file, not the page that shows it");
    if (root != "opencv_storage") throw Error("it starts with <" + root + ">, not <opencv_storage>");
    if (!parsed)
        throw Error("its XML is broken at byte " + std::to_string(parsed.offset) + ": " + parsed.description());

    const pugi::xml_node cascade = document.document_element().first_child();
    if (!cascade.child("stages")) throw Error("it is an OpenCV file, but has no <stages>");
    return cascade.child("size").empty() ? read_new_format(cascade) : read_old_format(cascade);
}

}  // namespace tandem::haar
