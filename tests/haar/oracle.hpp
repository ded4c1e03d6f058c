#pragma once

#include "opencv_detector.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/scheduler/policy.hpp>

#include <support/devices.hpp>

#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace tandem::haar {

void PrintTo(const Detection& box, std::ostream* out);

/// The bundled photo, 512x600 with one face, in gray.
const Image& portrait();

/// The 256x280 pixels of `portrait` around the face.
ImageView face();

ImageView crop(ImageView image, int x, int y, Size size);

/// Every window is reported.
inline constexpr DetectOptions ungrouped{.min_neighbors = 0};

/// Names the first box that differs, since the lists can be too long to print.
testing::AssertionResult same_boxes(const std::vector<Detection>& found, const std::vector<Detection>& expected);

/// Tandem's detector and OpenCV's, with one model.
class Comparison {
public:
    Comparison(Runtime& runtime, const std::filesystem::path& model)
        : detector_(runtime, Cascade::load(model)), oracle_(model) {}

    /// Fails the test unless both find the same boxes. Returns how many OpenCV found.
    std::size_t check(ImageView image, const DetectOptions& options);

private:
    Detector detector_;
    OpenCvDetector oracle_;
};

/// A test that runs once for each of some device lists, and is skipped where the machine lacks a device.
/// Every device of the list gets a share of each search.
class OnDevices : public testing::TestWithParam<const char*> {
public:
    static std::string name(const testing::TestParamInfo<const char*>& info) { return test::as_test_name(info.param); }

protected:
    void SetUp() override {
        SKIP_WITHOUT_DEVICES(GetParam());
        // Left to itself, the scheduler would give a slow device nothing.
        runtime_.emplace(RuntimeOptions{.devices = GetParam(), .policy = fixed_ratio({1, 2, 1})});
    }

    Runtime& runtime() { return *runtime_; }

private:
    std::optional<Runtime> runtime_;
};

}  // namespace tandem::haar
