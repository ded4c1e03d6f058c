#include "models.hpp"
#include "oracle.hpp"

#include <tandem/queues/error.hpp>

#include <support/errors.hpp>

#include <gmock/gmock.h>

namespace tandem::haar {
namespace {

class StageCut : public OnDevices {};

TEST_P(StageCut, AfterAnyStageGivesTheSameBoxes) {
    const auto file = stock_model_file("frontalface_default");
    const Cascade cascade = Cascade::load(file);
    DetectOptions options{.scale_factor = 1.3, .min_neighbors = 0};
    const std::vector<Detection> expected = OpenCvDetector{file}.detect(face(), options);
    ASSERT_FALSE(expected.empty());
    Detector detector{runtime(), cascade};
    for (int stages = 1; stages <= cascade.stage_count(); ++stages) {
        options.gpu_stages = stages;
        EXPECT_TRUE(same_boxes(detector.detect(face(), options).detections, expected)) << stages;
    }
}

TEST_P(StageCut, WorksWithTreesAndTiltedFeatures) {
    Comparison comparison{runtime(), ModelFile{cut_model(stock_model_file("eye_tree_eyeglasses"), 5)}.path()};
    EXPECT_GT(comparison.check(face(), {.min_neighbors = 0, .gpu_stages = 1}), 100U);
    EXPECT_GT(comparison.check(face(), {.gpu_stages = 3}), 0U);
}

TEST_P(StageCut, WorksWithLbpFeaturesInSlabsAndKeepsTheWeights) {
    const Image large = opencv_resized(portrait().view(), {1400, 1500});
    const ModelFile model{cut_model(stock_model_file("lbpcascade_frontalface"), 7)};
    const DetectOptions options{.scale_factor = 1.2, .min_size = {110, 110}, .gpu_stages = 3, .with_weights = true};
    EXPECT_GT(Comparison(runtime(), model.path()).check(large.view(), options), 3U);
    EXPECT_EQ(Detector(runtime(), Cascade::load(model.path())).detect(large.view(), options).weights,
              OpenCvDetector{model.path()}.detect_with_weights(large.view(), options).weights);
}

TEST_P(StageCut, GivesTheCpuJustTheSurvivors) {
    const auto file = stock_model_file("frontalface_default");
    const std::size_t survivors = OpenCvDetector{ModelFile{cut_model(file, 3)}.path()}.detect(face(), ungrouped).size();
    const DetectResult result = Detector{runtime(), Cascade::load(file)}.detect(face(), {.gpu_stages = 3});
    ASSERT_GE(result.devices.size(), 2U);
    EXPECT_EQ(result.devices[0].name, "cpu");
    EXPECT_EQ(result.devices[0].windows, survivors);
}

TEST_P(StageCut, PastTheLastStageIsRefused) {
    Detector detector{runtime(), Cascade::load("frontalface_default")};
    EXPECT_THROW_SAYING(detector.detect(face(), {.gpu_stages = 26}), UsageError, "has 25");
}

INSTANTIATE_TEST_SUITE_P(Haar, StageCut,
                         testing::Values("emulated", "cpu,emulated0,emulated1:warp=64", "gpu", "cpu,gpu"),
                         OnDevices::name);

/// Whether one of so many searches of an image is cut. All up to then must give the same boxes.
bool cuts_within(int searches, std::shared_ptr<const Policy> policy) {
    Runtime runtime{{.devices = "cpu,emulated", .policy = std::move(policy)}};
    Detector detector{runtime, Cascade::load("frontalface_default")};
    const DetectOptions options{.scale_factor = 1.5, .min_neighbors = 0};
    const DetectResult first = detector.detect(face(), options);
    EXPECT_FALSE(first.detections.empty());
    const std::int64_t positions = first.devices[0].windows + first.devices[1].windows;

    // Only after a cut is the accelerator given every position. Which cut wins depends on the clock.
    for (int image = 1; image < searches; ++image) {
        const DetectResult result = detector.detect(face(), options);
        EXPECT_TRUE(same_boxes(result.detections, first.detections)) << image;
        if (result.devices[1].windows == positions) return true;
    }
    return false;
}

TEST(AutomaticStageCut, IsTriedAndKeepsTheBoxes) {
    struct StartOnTheCpu final : Policy {
        const char* share(const Situation& /*situation*/, std::span<double> weights) const override {
            weights[0] = 1;
            return "";
        }
        bool rebalances() const override { return true; }
    };
    EXPECT_TRUE(cuts_within(100'000, std::make_shared<StartOnTheCpu>()));
}

TEST(AutomaticStageCut, DoesNotOverruleAFixedRatio) {
    EXPECT_FALSE(cuts_within(400, fixed_ratio({1, 1})));
}

TEST(StageCutOnTheCpuAlone, IsRefused) {
    Runtime runtime{"cpu"};
    Detector detector{runtime, Cascade::load("frontalface_default")};
    EXPECT_THROW_SAYING(detector.detect(face(), {.gpu_stages = 2}), UsageError, "needs a GPU");
    EXPECT_EQ(detector.detect(face()).detections.size(), 1U);
}

}  // namespace
}  // namespace tandem::haar
