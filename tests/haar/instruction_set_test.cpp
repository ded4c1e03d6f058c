#include "models.hpp"
#include "oracle.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdint>
#include <random>

namespace tandem::haar {
namespace {

/// Makes Highway believe that the CPU has just one instruction set.
class InstructionSet : public testing::TestWithParam<std::int64_t> {
protected:
    InstructionSet() { hwy::SetSupportedTargetsForTest(GetParam()); }
    ~InstructionSet() override { hwy::SetSupportedTargetsForTest(0); }
};

/// Black beside white takes sums to the ends of their ranges, on both sides of what 16 bits hold.
Image black_and_white_blocks() {
    std::mt19937 random{1};
    Image blocks{{260, 200}, PixelFormat::gray};
    for (int block = 0; block < 150; ++block) {
        const int left = static_cast<int>(random() % 230);
        const int top = static_cast<int>(random() % 170);
        for (int y = top; y < top + 30; ++y) std::fill_n(blocks.row(y) + left, 30, block % 2 * 255);
    }
    return blocks;
}

TEST_P(InstructionSet, GivesTheSameBoxes) {
    Runtime runtime{"cpu"};
    for (const char* name : {"frontalface_default", "eye_tree_eyeglasses", "smile", "lbpcascade_frontalface"}) {
        SCOPED_TRACE(name);
        const auto file = stock_model_file(name);
        EXPECT_GT(Comparison(runtime, file).check(face(), ungrouped), 0U);
        EXPECT_GT(Comparison(runtime, ModelFile{cut_model(file, 2)}.path()).check(face(), ungrouped), 1000U);
    }
    const ModelFile fractional{random_model(8, {.fractional_weights = true}).xml()};
    const DetectOptions coarse{.scale_factor = 1.5, .min_neighbors = 0};
    constexpr std::size_t boxes_on_x86 = 7776;
#if defined(__x86_64__)
    EXPECT_EQ(Comparison(runtime, fractional.path()).check(face(), coarse), boxes_on_x86);
#else
    // Here OpenCV fuses its products and sums, and so loses two of its own boxes. Tandem rounds alike everywhere.
    EXPECT_EQ(Detector(runtime, Cascade::load(fractional.path())).detect(face(), coarse).detections.size(),
              boxes_on_x86);
#endif
}

// The short stages leave sparse windows for the long one.
TEST_P(InstructionSet, GivesTheSameBoxesForLargeFeaturesAtFullContrast) {
    const Image blocks = black_and_white_blocks();
    Runtime runtime{"cpu"};
    for (const FeatureType type : {FeatureType::haar, FeatureType::lbp}) {
        for (const int nodes : {1, 3}) {
            const Oddities large{.type = type,
                                 .window = {60, 56},
                                 .nodes_per_tree = nodes,
                                 .trees_by_stage = {9, 1, 1, 1, 1, 1500 / nodes}};
            const ModelFile file{random_model(nodes, large).xml()};
            EXPECT_GT(Comparison(runtime, file.path()).check(blocks.view(), ungrouped), 20U) << nodes;
        }
    }
}

// A leaf that is not finite leaves a stage to OpenCV's own arithmetic.
TEST_P(InstructionSet, GivesTheSameBoxesForTheLargestWindow) {
    const Image blocks = black_and_white_blocks();
    Runtime runtime{"cpu"};
    for (const FeatureType type : {FeatureType::haar, FeatureType::lbp}) {
        for (const char* odd_leaf : {"", ".Inf"}) {
            const ModelFile file{random_model(1, {.type = type, .window = {180, 180}, .odd_leaf = odd_leaf}).xml()};
            EXPECT_GT(Comparison(runtime, file.path()).check(blocks.view(), ungrouped), 20U) << odd_leaf;
        }
    }
}

// One thread takes the tallest tiles, and the coarsest levels take their pixels from far apart.
TEST_P(InstructionSet, GivesTheSameBoxesOfAWholePhotoOnOneThread) {
    Runtime runtime{"cpu:threads=1"};
    const ModelFile file{cut_model(stock_model_file("frontalface_default"), 4)};
    EXPECT_GT(Comparison(runtime, file.path()).check(portrait().view(), ungrouped), 1000U);
}

// Each feature has 128 pixels in a half, whose sum just fits 16 bits, or one or two more.
TEST_P(InstructionSet, GivesTheSameBoxesWhereASumJustFitsOrJustDoesNot) {
    // Upright and slanting edges, in odd and in even columns.
    Image edges{{160, 320}, PixelFormat::gray};
    for (int y = 0; y < 320; ++y) std::fill_n(edges.row(y), std::min(190 - y % 160, 100) + y / 160, 255);
    const ModelText::Feature features[] = {{{"0 0 16 16 -1", "0 0 8 16 2"}},
                                           {{"0 0 6 43 1", "0 0 3 43 -2"}},
                                           {{"20 0 16 8 -1", "20 0 8 8 2"}, true},
                                           {{"20 0 10 13 -1", "20 0 5 13 2"}, true}};
    Runtime runtime{"cpu"};
    for (const ModelText::Feature& feature : features) {
        for (const char* leaves : {"1 -1", "-1 1"}) {
            const ModelText model{.window = {44, 44}, .stages = {{"0", {{"0 -1 0 0", leaves}}}}, .features = {feature}};
            Comparison{runtime, ModelFile{model.xml()}.path()}.check(edges.view(), ungrouped);
        }
    }
}

TEST(InstructionSetOption, GivesTheSameBoxes) {
    for (const char* devices : {"cpu:isa=baseline", "cpu:isa=avx2", "cpu:isa=avx512"}) {
        Runtime runtime{devices};
        EXPECT_GT(Comparison(runtime, stock_model_file("frontalface_default")).check(face(), ungrouped), 0U) << devices;
    }
}

INSTANTIATE_TEST_SUITE_P(Haar, InstructionSet, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace tandem::haar
