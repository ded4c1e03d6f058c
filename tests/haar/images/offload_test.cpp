#include "pictures.hpp"
#include "sample_files.hpp"

#include <support/devices.hpp>
#include <support/scratch_folder.hpp>
#include <tandem/devices/jpeg_engines.hpp>
#include <tandem/haar/batch_detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/scheduler/policy.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>

namespace tandem::haar {
namespace {

using namespace std::string_literals;

/// A batch with an accelerator, beside one without. So many windows pass two stages that any pixel counts.
class Offload : public testing::TestWithParam<const char*> {
protected:
    static constexpr DeviceId accelerator = 1;
    static constexpr DetectOptions sensitive{.scale_factor = 1.3, .min_neighbors = 0, .with_weights = true};

    void SetUp() override {
        SKIP_WITHOUT_DEVICES(GetParam());
        runtime_.emplace(RuntimeOptions{.devices = GetParam(), .policy = one_device(accelerator)});
        if (const DeviceInfo device = runtime_->devices().back(); device.kind == DeviceKind::gpu) {
            try {
                JpegEngines::open(device);
            } catch (const Error& error) {
                GTEST_SKIP() << error.what();
            }
        }
        batch_.emplace(*runtime_, cascade_, BatchOptions{.detect = sensitive, .expected_inputs = std::size_t{1} << 40},
                       [this](PictureResult result) { found_.push_back(std::move(result)); });
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{2};
        while (offloaded_of({sample_file(random, JpegVariant{})}) == 0)
            ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "the engines never started";
    }

    /// Fails the test unless both batches give the same. Returns how many files the accelerator decoded.
    int offloaded_of(const std::vector<std::string>& files) {
        std::vector<Input> inputs;
        inputs.reserve(files.size());
        for (const std::string& file : files) inputs.push_back({folder_.write(std::to_string(inputs.size()), file)});
        found_.clear();
        expected_.clear();
        for (BatchDetector* batch : {&batch_.value(), &plain_batch_}) {
            for (const Input& input : inputs) batch->push(input);
            batch->wait();
        }
        EXPECT_EQ(found_.size(), expected_.size());
        const auto outcome = [](const PictureResult& result) {
            return std::tie(result.error, result.size, result.is_end_missing, result.found.detections,
                            result.found.weights);
        };
        EXPECT_TRUE(std::ranges::equal(found_, expected_, {}, outcome, outcome));
        return static_cast<int>(std::ranges::count(found_, accelerator, &PictureResult::decoded_on));
    }

    JpegVariant random_variant() {
        constexpr Size subsamplings[] = {{1, 1}, {2, 1}, {2, 2}};
        const bool is_gray = between(random, 0, 4) == 0;
        return {.size = {between(random, 5, 90), between(random, 5, 90)},
                .colours = is_gray ? JpegColours::gray : JpegColours::ycbcr,
                .subsampling = subsamplings[is_gray ? 0 : between(random, 0, 2)],
                .restart_interval = between(random, 0, 1) * between(random, 1, 9),
                .exif = exif_block(between(random, 1, 8), true)};
    }

    /// A part of the bundled photo.
    std::string photo_file(int quality = 90, bool has_own_codes = false) {
        ImageView part = photo_.view();
        part.pixels = part.row(between(random, 0, 500)) + 3 * between(random, 0, 400);
        return sample_file(random, {.size = {70, 50},
                                    .subsampling = {2, 2},
                                    .quality = quality,
                                    .has_own_codes = has_own_codes,
                                    .pixels = part});
    }

    std::mt19937 random{21};

private:
    test::ScratchFolder folder_;
    const Image photo_ = read_image(TANDEM_SAMPLE_PHOTO);
    const Cascade cascade_ = Cascade::load(Cascade::default_name).first_stages(2);
    std::vector<PictureResult> found_;
    std::vector<PictureResult> expected_;
    std::optional<Runtime> runtime_;
    std::optional<BatchDetector> batch_;
    Runtime plain_runtime_{"cpu"};
    BatchDetector plain_batch_{plain_runtime_, cascade_, {.detect = sensitive}, [this](PictureResult result) {
                                   expected_.push_back(std::move(result));
                               }};
};

TEST_P(Offload, GivesTheBoxesOfTheCpuForEveryPlainJpeg) {
    for (int round = 0; round < 60; ++round) {
        SCOPED_TRACE(round);
        const std::string photo = photo_file(between(random, 20, 100), round % 2 == 0);
        EXPECT_EQ(offloaded_of({sample_file(random, random_variant()), photo}), 2);
    }
}

TEST_P(Offload, SuppliesTheTablesThatMotionJpegLeavesOut) {
    std::string file = photo_file();
    const std::size_t first_table = file.find("\xff\xc4");
    file.erase(first_table, file.find("\xff\xda") - first_table);
    EXPECT_EQ(offloaded_of({file + file + file}), 3);
}

TEST_P(Offload, LeavesOtherKindsToTheCpu) {
    std::string wide_quantizers = photo_file();
    std::string table = "\xff\xdb\x00\x83\x10"s;
    for (int position = 0; position < 64; ++position) table += position < 63 ? "\0\x08"s : "\x01\x08"s;
    wide_quantizers.insert(wide_quantizers.find("\xff\xda"), table);
    std::vector files{wide_quantizers};
    for (const JpegVariant& variant :
         {JpegVariant{.is_progressive = true}, JpegVariant{.is_arithmetic = true},
          JpegVariant{.colours = JpegColours::rgb}, JpegVariant{.colours = JpegColours::ycck},
          JpegVariant{.subsampling = {4, 1}}, JpegVariant{.subsampling = {1, 2}},
          JpegVariant{.size = {4, 40}, .subsampling = {2, 2}}})
        files.push_back(sample_file(random, variant));
    EXPECT_EQ(offloaded_of(files), 0);
}

TEST_P(Offload, GivesWhatTheCpuDoesForDamagedFiles) {
    constexpr int rounds = 150;
    constexpr int files_per_round = 4;
    int offloaded = 0;
    for (int round = 0; round < rounds; ++round) {
        SCOPED_TRACE(round);
        std::vector<std::string> files(files_per_round);
        for (std::string& file : files) {
            file = round % 3 == 0 ? sample_file(random, random_variant()) : photo_file(between(random, 10, 100));
            const int place = between(random, 4, static_cast<int>(file.size()) - 1);
            if (round % 10 == 0) {
                file.resize(place);
            } else {
                file[place] = static_cast<char>(file[place] ^ 1 << between(random, 0, 7));
            }
        }
        offloaded += offloaded_of(files);
    }
    // Some damage leaves a sound file, and some does not.
    EXPECT_GT(offloaded, rounds);
    EXPECT_LT(offloaded, rounds * (files_per_round - 1));
}

TEST_P(Offload, KeepsTheOrderOfALongStream) {
    std::vector<std::string> files(200);
    std::ranges::generate(files, [&] { return sample_file(random, random_variant()); });
    EXPECT_GT(offloaded_of(files), 0);
}

INSTANTIATE_TEST_SUITE_P(, Offload, testing::Values("cpu,emulated", "cpu,gpu0"),
                         [](const auto& devices) { return test::as_test_name(devices.param); });

TEST(JpegEngines, AreNoReasonToStartAGpuForOnePicture) {
    Runtime runtime{"cpu,emulated:start=0.01"};
    BatchDetector batch{runtime, Cascade::load(Cascade::default_name).first_stages(2), {}, [](const PictureResult&) {}};
    batch.push(Image{{40, 40}, PixelFormat::gray});
    batch.wait();
    EXPECT_EQ(runtime.started_devices().size(), 1U);
}

TEST(JpegEngines, NameTheDeviceThatHasNone) {
    try {
        JpegEngines::open(Runtime{"cpu"}.devices().front());
        FAIL();
    } catch (const Error& error) {
        EXPECT_TRUE(std::string_view{error.what()}.starts_with("cpu has no JPEG engines"));
    }
}

}  // namespace
}  // namespace tandem::haar
