// Past a limit comes a refusal that names it, and below it the detector works and keeps no more than it must.
#include "models.hpp"
#include "oracle.hpp"

#include <tandem/queues/error.hpp>

#include <support/errors.hpp>
#include <support/resident_memory.hpp>
#include <support/scratch_folder.hpp>

#include <gmock/gmock.h>

#include <algorithm>

namespace tandem::haar {
namespace {

using testing::SizeIs;

/// It has no test of contrast, and every window passes its one stage.
Cascade accepting_everything() {
    const ModelText model{
        .type = FeatureType::lbp, .stages = {{"0", {{"0 -1 0  0 0 0 0 0 0 0 0", "1 1"}}}}, .features = {{{"0 0 4 4"}}}};
    return Cascade::parse(model.xml());
}

class Limits : public testing::Test {
protected:
    Runtime runtime{"cpu"};
    Detector detector{runtime, Cascade::load(Cascade::default_name)};

    /// Also expects the detector to go on working.
    template <class Call>
    void expect_refusal(Call call, const std::string& limit) {
        EXPECT_THROW_SAYING(call(), Error, limit);
        EXPECT_THAT(detector.detect(face()).detections, SizeIs(1));
    }
};

TEST_F(Limits, OnPixels) {
    // A buffer takes no memory until it is used.
    const auto search = [&](Shape shape) { detector.detect_in(Buffer<std::uint8_t>{runtime, shape}); };
    expect_refusal([&] { search({32'768, 32'769}); }, "32768x32769 is past the limit of 1073741824 pixels");
    expect_refusal([&] { search({Index{1} << 32, 30}); }, "1048576 on a side");
    expect_refusal([&] { detector.detect(Image{{1'100'000, 1}, PixelFormat::gray}.view()); }, "1048576 on a side");
}

TEST_F(Limits, OnScalesAndWindows) {
    expect_refusal([&] { detector.detect(face(), {.scale_factor = 1 + 1e-12}); }, "10000 scales");
    const Buffer<std::uint8_t> large{runtime, {20'000, 20'000}};
    expect_refusal([&] { detector.detect_in(large, {.scale_factor = 1.001}); }, "17179869184 windows");
}

TEST_F(Limits, OnRawBoxes) {
    Detector greedy{runtime, accepting_everything()};
    EXPECT_THROW_SAYING(greedy.detect(Image{{3000, 3000}, PixelFormat::gray}.view()), Error, "16777216 raw boxes");

    // OpenCV compares every pair of these, which would take hours.
    const DetectResult below = greedy.detect(Image{{800, 800}, PixelFormat::gray}.view());
    ASSERT_THAT(below.detections, SizeIs(1));
    EXPECT_GT(below.devices[0].windows, 1'000'000);
    EXPECT_EQ(below.detections[0].neighbors, below.devices[0].windows);
}

TEST_F(Limits, OnModels) {
    const test::ScratchFolder folder;
    const std::filesystem::path file = folder.write("large.xml", random_model(1, {}).xml());
    std::filesystem::resize_file(file, Index{1} << 32);
    EXPECT_THROW_SAYING(Cascade::load(file), Error, "past the limit of 64 MiB");

    EXPECT_EQ(Cascade::parse(random_model(1, {.nodes_per_tree = 256}).xml()).stage_count(), 3);
    EXPECT_THROW_SAYING(Cascade::parse(random_model(1, {.nodes_per_tree = 257}).xml()), Error, "more than 256 nodes");
    EXPECT_THROW_SAYING(Cascade::parse(random_model(1, {.window = {181, 20}}).xml()), Error, "3 to 180 pixels");
}

class HugeImage : public OnDevices {};

TEST_P(HugeImage, IsSearchedAndLeavesNoMemoryBehind) {
    constexpr Size size{10'000, 10'000};
    constexpr DetectOptions large_faces{.min_neighbors = 0, .min_size = {1500, 1500}};
    Image image{size, PixelFormat::gray};
    const Image corner = opencv_resized(face(), {2560, 2800});
    for (int y = 0; y < corner.height(); ++y) {
        std::copy_n(corner.row(y), corner.width(),
                    image.row(size.height - corner.height() + y) + size.width - corner.width());
    }
    const auto file = stock_model_file("frontalface_default");
    const std::vector<Detection> expected = OpenCvDetector{file}.detect(image.view(), large_faces);
    ASSERT_FALSE(expected.empty());

    Detector detector{runtime(), Cascade::load(file)};
    ASSERT_THAT(detector.detect(face()).detections, SizeIs(1));
    const Index before = test::resident_bytes();
    EXPECT_TRUE(same_boxes(detector.detect(image.view(), large_faces).detections, expected));
    // The runtime's pools give a large block back once some work has passed it by.
    for (int round = 0; round < 20; ++round) detector.detect(crop(face(), 0, 0, {50, 50}));
    EXPECT_LT(test::resident_bytes() - before, size.width * size.height / 5);
}

INSTANTIATE_TEST_SUITE_P(Haar, HugeImage, testing::Values("cpu", "gpu"), OnDevices::name);

}  // namespace
}  // namespace tandem::haar
