#include "models.hpp"
#include "oracle.hpp"

#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>

#include <support/errors.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <random>

namespace tandem::haar {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

class DetectorTest : public testing::Test {
protected:
    Runtime runtime{"cpu"};
    Cascade cascade = Cascade::load(Cascade::default_name);
    Detector detector{runtime, cascade};
};

TEST_F(DetectorTest, FindsTheFaceInAColorPhotoOnWhateverDevicesHaveStarted) {
    Runtime all{"all"};
    const std::vector<Detection> found =
        Detector{all, cascade}.detect(read_image(TANDEM_SAMPLE_PHOTO).view()).detections;
    EXPECT_EQ(found.size(), 1U);
    EXPECT_TRUE(same_boxes(found, OpenCvDetector{stock_model_file("frontalface_default")}.detect(portrait().view())));
}

TEST_F(DetectorTest, StartsAGpuForALoopOfSearches) {
    Runtime late{"cpu,emulated:start=0.01"};
    Detector looping{late, cascade};
    const Image photo = read_image(TANDEM_SAMPLE_PHOTO);
    const std::vector<Detection> expected = detector.detect(photo.view()).detections;
    for (int frame = 0; frame < 1000 && late.started_devices().size() == 1; ++frame)
        ASSERT_EQ(looping.detect(photo.view()).detections, expected);
    EXPECT_THAT(late.started_devices(), SizeIs(2));
    EXPECT_EQ(looping.detect(photo.view()).detections, expected);
}

TEST_F(DetectorTest, ReadsRowsThatAreStoredBottomUp) {
    const ImageView upright = face();
    Image stored{upright.size(), PixelFormat::gray};
    for (int y = 0; y < upright.height; ++y)
        std::copy_n(upright.row(y), upright.width, stored.row(upright.height - 1 - y));
    const ImageView view{stored.row(upright.height - 1), upright.width, upright.height, -stored.stride_bytes()};
    const std::vector<Detection> expected = detector.detect(upright, ungrouped).detections;
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(detector.detect(view, ungrouped).detections, expected);
}

TEST_F(DetectorTest, FindsNothingInAnEmptyTinyOrFlatImage) {
    EXPECT_THAT(detector.detect({}).detections, IsEmpty());
    EXPECT_THAT(detector.detect(crop(face(), 0, 0, {23, 200})).detections, IsEmpty());
    EXPECT_THAT(detector.detect(Image{{200, 200}, PixelFormat::rgb}.view(), ungrouped).detections, IsEmpty());
}

TEST_F(DetectorTest, CountsTheGridPositions) {
    // One level, with a step of 2: 39 columns and 14 rows.
    const DetectResult result = detector.detect(crop(face(), 0, 0, {100, 51}), {.max_size = {24, 24}});
    ASSERT_THAT(result.devices, ElementsAre(Field(&DeviceWork::name, "cpu")));
    EXPECT_EQ(result.devices[0].windows, 39 * 14);
}

TEST_F(DetectorTest, EverySplitSearchesEachPositionOnce) {
    const DetectResult alone = detector.detect(face(), ungrouped);
    for (const double cpu_share : {0.1, 0.5, 0.9}) {
        Runtime mixed{RuntimeOptions{.devices = "cpu,emulated", .policy = fixed_ratio({cpu_share, 1 - cpu_share})}};
        const DetectResult split = Detector{mixed, cascade}.detect(face(), ungrouped);
        EXPECT_EQ(split.detections, alone.detections);
        ASSERT_EQ(split.devices.size(), 2U);
        EXPECT_GT(split.devices[0].windows, 0);
        EXPECT_GT(split.devices[1].windows, 0);
        EXPECT_EQ(split.devices[0].windows + split.devices[1].windows, alone.devices[0].windows);
    }
}

TEST_F(DetectorTest, GroupsManyThousandsOfBoxes) {
    Comparison comparison{runtime, ModelFile{cut_model(stock_model_file("frontalface_default"), 6)}.path()};
    for (const int min_neighbors : {1, 2, 3, 8}) {
        EXPECT_GT(comparison.check(portrait().view(), {.min_neighbors = min_neighbors}), 20U);
    }
}

TEST_F(DetectorTest, ACutCascadeIsTheFileCutShort) {
    const OpenCvDetector oracle{ModelFile{cut_model(stock_model_file("frontalface_default"), 5)}.path()};
    Detector cut{runtime, cascade.first_stages(5)};
    EXPECT_TRUE(same_boxes(cut.detect(face(), ungrouped).detections, oracle.detect(face(), ungrouped)));
}

TEST_F(DetectorTest, ThreadsShareACascadeWithOrWithoutARuntime) {
    const std::vector<Detection> expected =
        OpenCvDetector{stock_model_file("frontalface_default")}.detect(face(), ungrouped);
    const auto detect = [&](bool shares_runtime) {
        Runtime own{"cpu:threads=1"};
        return Detector{shares_runtime ? runtime : own, cascade}.detect(face(), ungrouped).detections;
    };
    std::vector<std::future<std::vector<Detection>>> results(8);
    for (std::size_t index = 0; index < results.size(); ++index)
        results[index] = std::async(std::launch::async, detect, index % 4 != 0);
    for (auto& result : results) EXPECT_TRUE(same_boxes(result.get(), expected));
}

TEST_F(DetectorTest, ReportsWeightsOnlyOnRequest) {
    EXPECT_THAT(detector.detect(face()).weights, IsEmpty());
    EXPECT_THAT(detector.detect(face(), {.with_weights = true}).weights, SizeIs(1));
    EXPECT_THAT(detector.detect(Image{{99, 99}, PixelFormat::gray}.view(), {.with_weights = true}).weights, IsEmpty());
}

TEST_F(DetectorTest, SeesNewPixelsAtTheSameAddress) {
    Runtime emulated{"emulated"};
    Comparison comparison{emulated, stock_model_file("frontalface_default")};
    Image frame = to_gray(face());
    for (int round = 0; round < 3; ++round) {
        EXPECT_GT(comparison.check(frame.view(), ungrouped), 0U);
        for (int y = 0; y < frame.height(); ++y) std::reverse(frame.row(y), frame.row(y) + frame.width());
    }
}

TEST_F(DetectorTest, LeavesAWindowTooLargeForScratchToTheCpu) {
    const ModelFile model{random_model(9, {.window = {180, 180}}).xml()};
    Runtime mixed{"cpu,emulated"};
    EXPECT_GT(Comparison(mixed, model.path()).check(face(), ungrouped), 10U);

    Runtime emulated{"emulated"};
    Detector alone{emulated, Cascade::load(model.path())};
    EXPECT_THROW_SAYING(alone.detect(face()), Error, "180x180 window needs more scratch");
}

TEST_F(DetectorTest, RefusesImpossibleOptions) {
    const std::pair<DetectOptions, const char*> cases[] = {{{.scale_factor = 1}, "scale factor must be above 1"},
                                                           {{.scale_factor = NAN}, "scale factor must be above 1"},
                                                           {{.min_neighbors = -1}, "neighbors"},
                                                           {{.min_size = {-1, 5}}, "-1x5"},
                                                           {{.max_size = {5, -1}}, "5x-1"},
                                                           {{.gpu_stages = 0}, "GPU stages"}};
    for (const auto& refused : cases) {
        EXPECT_THROW_SAYING(validate(refused.first), UsageError, refused.second);
        EXPECT_THROW_SAYING(detector.detect(face(), refused.first), UsageError, refused.second);
    }
}

TEST_F(DetectorTest, RefusesAMalformedView) {
    const std::uint8_t pixels[12] = {};
    EXPECT_THROW_SAYING(detector.detect({pixels, -1, 2, 4}), UsageError, "-1x2");
    EXPECT_THROW_SAYING(detector.detect({nullptr, 2, 2, 2}), UsageError, "no pixels");
    EXPECT_THROW_SAYING(to_gray({pixels, 2, 2, 5, PixelFormat::rgb}), UsageError, "stride");
    EXPECT_THROW_SAYING(detector.detect_in(Buffer<std::uint8_t>{runtime, 900}), UsageError, "two dimensions");
}

TEST(Gray, IsOpenCvsForEveryFormat) {
    std::mt19937 random{7};
    for (const PixelFormat format :
         {PixelFormat::gray, PixelFormat::rgb, PixelFormat::bgr, PixelFormat::rgba, PixelFormat::bgra}) {
        Image image{{301, 200}, format};
        std::generate(image.row(0), image.row(image.height()), std::ref(random));
        const ImageView view = crop(image.view(), 3, 1, {290, 198});
        const Image ours = to_gray(view);
        const Image theirs = opencv_gray(view);
        EXPECT_TRUE(std::equal(ours.row(0), ours.row(view.height), theirs.row(0), theirs.row(view.height)));
    }
}

}  // namespace
}  // namespace tandem::haar
