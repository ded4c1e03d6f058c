// The Haar detector on the reference frame, if the outside test data is there.

#include "program.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>

#include <cstdio>
#include <cstdlib>

namespace tandem::bench {
namespace {

class Faces final : public Program {
public:
    Faces(Runtime& runtime, const std::filesystem::path& photo, int smallest_face)
        : image_(haar::to_gray(haar::read_image(photo).view())),
          options_{.min_size = {smallest_face, smallest_face}},
          detector_(runtime, haar::Cascade::load(haar::Cascade::default_name)) {}

    void prepare() override { found_.clear(); }
    void run() override { found_ = detector_.detect(image_.view(), options_).detections; }

    std::vector<double> digest() override {
        std::vector<double> numbers;
        for (const haar::Detection& box : found_)
            numbers.insert(numbers.end(), {1.0 * box.x, 1.0 * box.y, 1.0 * box.neighbors});
        return numbers;
    }

private:
    haar::Image image_;
    haar::DetectOptions options_;
    haar::Detector detector_;
    std::vector<haar::Detection> found_;
};

}  // namespace

std::vector<Sample> detector_samples(int scale) {
    const char* folder = std::getenv("TANDEM_TEST_DATA");
    const auto photo =
        std::filesystem::path{folder != nullptr ? folder : TANDEM_TEST_DATA} / "photos/solvay_1927_1080p.png";
    if (std::filesystem::exists(photo)) return {sample<Faces>("detector", photo, 24 * scale)};
    std::printf("The detector is skipped: %s is not there.\n", photo.c_str());
    return {};
}

}  // namespace tandem::bench
