// On every mix of devices, the boxes are OpenCV's.
#include "models.hpp"
#include "oracle.hpp"

#include <tandem/haar/image_file.hpp>

#include <support/test_data.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tandem::haar {
namespace {

constexpr const char* stock_models[] = {"eye",
                                        "eye_tree_eyeglasses",
                                        "frontalcatface",
                                        "frontalcatface_extended",
                                        "frontalface_alt",
                                        "frontalface_alt2",
                                        "frontalface_alt_tree",
                                        "frontalface_default",
                                        "fullbody",
                                        "lefteye_2splits",
                                        "licence_plate_rus_16stages",
                                        "lowerbody",
                                        "profileface",
                                        "righteye_2splits",
                                        "russian_plate_number",
                                        "smile",
                                        "upperbody",
                                        "lbpcascade_frontalcatface",
                                        "lbpcascade_frontalface",
                                        "lbpcascade_frontalface_improved",
                                        "lbpcascade_profileface",
                                        "lbpcascade_silverware"};

class Boxes : public OnDevices {
protected:
    /// Compares raw boxes in the face, with a made-up model.
    std::size_t check(const ModelText& model) {
        return Comparison{runtime(), ModelFile{model.xml()}.path()}.check(face(),
                                                                          {.scale_factor = 1.5, .min_neighbors = 0});
    }
};

TEST_P(Boxes, OfEveryStockModel) {
    std::size_t boxes = 0;
    for (const char* name : stock_models) {
        SCOPED_TRACE(name);
        Comparison comparison{runtime(), stock_model_file(name)};
        boxes += comparison.check(face(), ungrouped);
        comparison.check(face(), {.scale_factor = 1.2, .min_neighbors = 1});
    }
    EXPECT_GT(boxes, 500U);
}

TEST_P(Boxes, OfEveryStockModelCutShort) {
    for (const char* name : stock_models) {
        SCOPED_TRACE(name);
        Comparison comparison{runtime(), ModelFile{cut_model(stock_model_file(name), 4)}.path()};
        EXPECT_GT(comparison.check(face(), {.scale_factor = 1.3, .min_neighbors = 0}), 20U);
    }
}

TEST_P(Boxes, OfTheReferenceFrame) {
    const auto photo = test::test_data("photos/solvay_1927_1080p.png");
    if (!photo) GTEST_SKIP() << "the reference frame is not there";
    const Image frame = to_gray(read_image(*photo).view());
    Comparison comparison{runtime(), stock_model_file("frontalface_default")};
    EXPECT_EQ(comparison.check(frame.view(), ungrouped), 1672U);
    EXPECT_EQ(comparison.check(frame.view(), {}), 35U);
}

TEST_P(Boxes, WithRandomSizesAndOptions) {
    std::mt19937 random{2024};
    const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
    const auto sometimes_a_size = [&](int least, int most) {
        return between(0, 2) == 0 ? Size{between(least, most), between(least, most)} : Size{};
    };
    std::size_t boxes = 0;
    for (const char* name : {"frontalface_default", "lefteye_2splits", "fullbody", "smile", "lbpcascade_frontalface"}) {
        Comparison comparison{runtime(), ModelFile{cut_model(stock_model_file(name), between(3, 5))}.path()};
        for (int round = 0; round < 12; ++round) {
            const Size size{between(10, 400), between(10, 200)};
            const ImageView image = crop(portrait().view(), between(0, 100), between(0, 400), size);
            boxes += comparison.check(image, {.scale_factor = 1 + between(5, 120) * 0.01,
                                              .min_neighbors = between(0, 1) * between(1, 4),
                                              .min_size = sometimes_a_size(0, 90),
                                              .max_size = sometimes_a_size(10, 200)});
        }
    }
    EXPECT_GT(boxes, 1000U);
}

// Sizes below the window, on either side of a whole tile, and those at which OpenCV loses the bottom row.
TEST_P(Boxes, OfImagesOfEverySmallSize) {
    Comparison comparison{runtime(), ModelFile{cut_model(stock_model_file("frontalface_default"), 1)}.path()};
    std::size_t boxes = 0;
    for (int side = 22; side < 32; ++side) {
        for (const Size size : {Size{side, 40}, Size{70, side}, Size{side + 124, side + 60}}) {
            boxes += comparison.check(crop(face(), 40, 60, size), ungrouped);
        }
    }
    EXPECT_GT(boxes, 1000U);
}

TEST_P(Boxes, AfterRunsOfFailuresThatSpanTiles) {
    // A window passes only where its right half is the brighter, which in these stripes is at one step in each row.
    const ModelText model{.stages = {{"0", {{"0 -1 0 -0.05", "1 -1"}}}},
                          .features = {{{"0 0 12 12 -1", "0 0 6 12 2"}}}};
    Image image{{700, 260}, PixelFormat::gray};
    for (int y = 0; y < image.height(); ++y) {
        const int flat_until = y / 13 % 3 * 29;
        const int step_at = 100 + y / 13 * 31;
        for (int x = flat_until; x < image.width(); ++x) image.row(y)[x] = y % 2 * 60 + (x >= step_at ? 150 : 0);
    }
    EXPECT_GT(Comparison(runtime(), ModelFile{model.xml()}.path()).check(image.view(), ungrouped), 1000U);
}

TEST_P(Boxes, WhereTotalsAllButTieWithTheThreshold) {
    // OpenCV's slack makes the threshold 0. The first two leaves often cancel, and the third, far below the resolution
    // of a quick stage, then decides.
    ModelText model = random_model(1, {});
    model.stages.resize(2);
    for (ModelText::Stage& stage : model.stages) {
        stage.threshold = "1e-5";
        stage.trees.resize(3);
        stage.trees[0].leaves = stage.trees[1].leaves = "0.7 -0.7";
        stage.trees[2].leaves = "1e-12 -1e-12";
    }
    EXPECT_GT(check(model), 100U);
}

TEST_P(Boxes, OfAModelWithFractionalWeights) {
    EXPECT_GT(check(random_model(2, {.fractional_weights = true})), 100U);
}

TEST_P(Boxes, OfAModelWithDeepTrees) {
    EXPECT_GT(check(random_model(3, {.nodes_per_tree = 12})), 100U);
    EXPECT_GT(check(random_model(4, {.fractional_weights = true, .nodes_per_tree = 5})), 100U);
}

TEST_P(Boxes, OfLbpModelsThatNoTrainerMakes) {
    EXPECT_GT(check(random_model(10, {.type = FeatureType::lbp, .window = {3, 4}})), 100U);
    EXPECT_GT(check(random_model(11, {.type = FeatureType::lbp, .nodes_per_tree = 6})), 100U);
    EXPECT_GT(check(random_model(12, {.type = FeatureType::lbp, .odd_leaf = ".Nan"})), 100U);
}

// An accelerator gets an image this large in slabs, and groups then straddle their edges.
TEST_P(Boxes, OfALargeImage) {
    const Image large = opencv_resized(portrait().view(), {1400, 1500});
    Comparison comparison{runtime(), ModelFile{cut_model(stock_model_file("frontalface_default"), 6)}.path()};
    for (const int min_neighbors : {0, 2}) {
        EXPECT_GT(comparison.check(large.view(),
                                   {.scale_factor = 1.2, .min_neighbors = min_neighbors, .min_size = {110, 110}}),
                  10U);
    }
}

// Large enough for slabs, with padded rows that run downwards and upwards.
TEST_P(Boxes, OfEveryPixelFormatAtAnyStride) {
    const Image large = opencv_resized(portrait().view(), {1003, 1101});
    const ModelFile model{cut_model(stock_model_file("frontalface_default"), 6)};
    const DetectOptions options{.scale_factor = 1.5, .min_neighbors = 0, .min_size = {150, 150}};
    Detector detector{runtime(), Cascade::load(model.path())};
    std::mt19937 random{8};
    for (const PixelFormat format :
         {PixelFormat::gray, PixelFormat::rgb, PixelFormat::bgr, PixelFormat::rgba, PixelFormat::bgra}) {
        const int channels = bytes_per_pixel(format);
        const std::ptrdiff_t stride = large.width() * channels + 7;
        std::vector<std::uint8_t> bytes(stride * large.height());
        std::ranges::generate(bytes, std::ref(random));
        for (const std::ptrdiff_t direction : {1, -1}) {
            std::uint8_t* const top = direction > 0 ? &bytes[1] : &bytes[bytes.size() - stride];
            // The other channels stay noise, so a wrong weight or order shows.
            for (int y = 0; y < large.height(); ++y) {
                std::uint8_t* const green = top + y * direction * stride + (channels > 1 ? 1 : 0);
                for (int x = 0; x < large.width(); ++x) green[x * channels] = large.row(y)[x];
            }
            const ImageView view{top, large.width(), large.height(), direction * stride, format};
            Image packed{view.size(), format};
            for (int y = 0; y < view.height; ++y) std::copy_n(view.row(y), packed.stride_bytes(), packed.row(y));
            const auto expected = OpenCvDetector{model.path()}.detect(opencv_gray(packed.view()).view(), options);
            EXPECT_GT(expected.size(), 10U);
            EXPECT_TRUE(same_boxes(detector.detect(view, options).detections, expected))
                << channels << " channels, stride " << view.stride_bytes;
        }
    }
}

TEST_P(Boxes, OfPixelsInABuffer) {
    const auto file = stock_model_file("frontalface_default");
    Detector detector{runtime(), Cascade::load(file)};
    Image frame = to_gray(face());
    Buffer<std::uint8_t> pixels{runtime(), {frame.width(), frame.height()}};
    for (int round = 0; round < 2; ++round) {
        std::copy(frame.row(0), frame.row(frame.height()), pixels.overwrite().data());
        const std::vector<Detection> expected = OpenCvDetector{file}.detect(frame.view(), ungrouped);
        EXPECT_FALSE(expected.empty());
        EXPECT_TRUE(same_boxes(detector.detect_in(pixels, ungrouped).detections, expected));
        for (int y = 0; y < frame.height(); ++y) std::reverse(frame.row(y), frame.row(y) + frame.width());
    }
}

TEST_P(Boxes, ComeWithOpenCvsWeights) {
    const ModelFile many_boxes{cut_model(stock_model_file("eye_tree_eyeglasses"), 6)};
    for (const auto& file :
         {stock_model_file("frontalface_default"), stock_model_file("lbpcascade_frontalface"), many_boxes.path()}) {
        const Cascade cascade = Cascade::load(file);
        Detector detector{runtime(), cascade};
        for (const int min_neighbors : {0, 2}) {
            SCOPED_TRACE(file.string() + ", neighbors " + std::to_string(min_neighbors));
            const DetectOptions options{.scale_factor = 1.15, .min_neighbors = min_neighbors, .with_weights = true};
            const DetectResult expected = OpenCvDetector{file}.detect_with_weights(face(), options);
            DetectResult found = detector.detect(face(), options);
            for (Detection& box : found.detections) box.neighbors = cascade.stage_count();
            EXPECT_FALSE(expected.weights.empty());
            EXPECT_TRUE(same_boxes(found.detections, expected.detections));
            EXPECT_EQ(found.weights, expected.weights);
        }
    }
}

TEST_P(Boxes, OfAModelWithLeavesThatAreNotFinite) {
    for (const char* leaf : {".Nan", ".Inf", "-.inf"})
        EXPECT_GT(check(random_model(5, {.odd_leaf = leaf})), 50U) << leaf;
}

TEST_P(Boxes, OfAModelWithATinyOrALargeWindow) {
    EXPECT_GT(check(random_model(6, {.window = {4, 5}})), 100U);
    EXPECT_GT(check(random_model(7, {.window = {41, 20}})), 100U);
}

INSTANTIATE_TEST_SUITE_P(Haar, Boxes, testing::Values("cpu", "emulated", "cpu,emulated:warp=64", "gpu", "cpu,gpu"),
                         OnDevices::name);

}  // namespace
}  // namespace tandem::haar
