#include "models.hpp"

#include <pugixml.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

namespace tandem::haar {
namespace {

template <class... Values>
std::string spaced(const Values&... values) {
    std::ostringstream text;
    ((text << values << ' '), ...);
    return text.str();
}

class RandomModel {
public:
    RandomModel(unsigned seed, const Oddities& oddities) : random_(seed), oddities_(oddities) {}

    ModelText make() {
        model_.window = oddities_.window;
        for (const int trees : {3, 7, 41}) {
            ModelText::Stage& stage = model_.stages.emplace_back(ModelText::Stage{"0", {}});
            for (int tree = 0; tree < trees; ++tree) stage.trees.push_back(make_tree(tree == 1));
        }
        return model_;
    }

private:
    int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

    /// Node n has the children 2n + 1 and 2n + 2, as far as there are nodes.
    ModelText::Tree make_tree(bool with_odd_leaf) {
        ModelText::Tree tree;
        int leaves = 0;
        const double vote = between(500, 1000) * 1e-3;
        const auto link = [&](int child) {
            if (child < oddities_.nodes_per_tree) return child;
            const bool odd = with_odd_leaf && leaves == 0 && !oddities_.odd_leaf.empty();
            tree.leaves += odd ? spaced(oddities_.odd_leaf) : spaced(child % 2 == 0 ? vote : -vote);
            return -leaves++;
        };
        for (int node = 0; node < oddities_.nodes_per_tree; ++node) {
            const int left = link(2 * node + 1);
            const int right = link(2 * node + 2);
            tree.nodes += spaced(left, right, model_.features.size(), between(-100, 100) * 1e-5);
            model_.features.push_back(make_feature());
        }
        return tree;
    }

    /// A rectangle against one of its halves.
    ModelText::Feature make_feature() {
        const bool tilted = between(0, 3) == 0;
        const Size window = oddities_.window;
        const int longest = std::min(window.width, window.height) / 2;
        const int half = between(1, longest / 2);
        const int height = between(1, longest);
        const int x = tilted ? between(height, window.width - 2 * half) : between(0, window.width - 2 * half);
        const int y = between(0, window.height - height - (tilted ? 2 * half : 0));
        const double weight = oddities_.fractional_weights ? between(1000, 3000) * 1e-3 : 1;
        return {{spaced(x, y, 2 * half, height, -weight), spaced(x, y, half, height, 2 * weight)}, tilted};
    }

    std::mt19937 random_;
    const Oddities& oddities_;
    ModelText model_;
};

}  // namespace

ModelFile::ModelFile(const std::string& xml) {
    static std::atomic<int> files{0};
    path_ = std::filesystem::temp_directory_path() /
            ("tandem_model_" + std::to_string(getpid()) + "_" + std::to_string(files++) + ".xml");
    std::ofstream{path_} << xml;
}

ModelFile::~ModelFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
}

std::string cut_model(const std::filesystem::path& file, int stages) {
    pugi::xml_document document;
    if (!document.load_file(file.c_str())) throw std::runtime_error("cannot load " + file.string());
    pugi::xml_node list = document.document_element().first_child().child("stages");
    while (std::distance(list.begin(), list.end()) > stages) list.remove_child(list.last_child());
    std::ostringstream text;
    document.save(text);
    return text.str();
}

std::string ModelText::xml() const {
    std::ostringstream text;
    text << "<?xml version=\"1.0\"?>\n<opencv_storage><cascade>\n"
         << "<stageType>BOOST</stageType><featureType>HAAR</featureType>\n"
         << "<width>" << window.width << "</width><height>" << window.height << "</height>\n"
         << "<featureParams><maxCatCount>0</maxCatCount></featureParams>\n<stages>\n";
    for (const Stage& stage : stages) {
        text << "<_><stageThreshold>" << stage.threshold << "</stageThreshold><weakClassifiers>\n";
        for (const Tree& tree : stage.trees) {
            text << "<_><internalNodes>" << tree.nodes << "</internalNodes><leafValues>" << tree.leaves
                 << "</leafValues></_>\n";
        }
        text << "</weakClassifiers></_>\n";
    }
    text << "</stages>\n<features>\n";
    for (const Feature& feature : features) {
        text << "<_><rects>";
        for (const std::string& rectangle : feature.rectangles) text << "<_>" << rectangle << "</_>";
        text << "</rects><tilted>" << feature.tilted << "</tilted></_>\n";
    }
    text << "</features>\n</cascade></opencv_storage>\n";
    return text.str();
}

ModelText random_model(unsigned seed, const Oddities& oddities) {
    return RandomModel{seed, oddities}.make();
}

}  // namespace tandem::haar
