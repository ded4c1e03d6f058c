#pragma once

#include <tandem/haar/cascade.hpp>
#include <tandem/haar/image.hpp>
#include <tandem/runtime/buffer.hpp>

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tandem::haar {

/// The first four mean what they do in OpenCV's `detectMultiScale`.
struct DetectOptions {
    /// How much larger the objects of one pyramid level are than those of the level before. Above 1.
    double scale_factor = 1.1;
    /// An object is reported if more than this many windows agree on it. 0 reports every window, ungrouped.
    int min_neighbors = 3;
    Size min_size{};
    /// A side of 0 means no limit.
    Size max_size{};
    /// Run this many stages on the GPUs and the rest on the CPU. Empty lets the detector choose. Boxes stay the same.
    std::optional<int> gpu_stages{};
    /// Also report `DetectResult::weights`, as OpenCV does with `outputRejectLevels`.
    bool with_weights = false;

    friend bool operator==(const DetectOptions&, const DetectOptions&) = default;
};

/// Throws UsageError for options that no image, model or device could satisfy.
void validate(const DetectOptions& options);

/// A box in the pixels of the image, and how many windows agreed on it.
struct Detection {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;
    int neighbors = 0;

    friend auto operator<=>(const Detection&, const Detection&) = default;
};

/// What one device did for one image.
struct DeviceWork {
    std::string name;
    /// The grid positions that it was given or, after a stage cut, the survivors.
    std::int64_t windows = 0;
};

/// What was found in one image, and which devices searched it.
struct DetectResult {
    /// Sorted by x, then y, width and height.
    std::vector<Detection> detections;
    /// Every device of the runtime, in the runtime's order.
    std::vector<DeviceWork> devices;
    /// Only `with_weights`: for each detection, the highest total that one of its windows reached in the last stage.
    /// These are OpenCV's `levelWeights`; its `rejectLevels` all equal the cascade's stage count.
    std::vector<double> weights = {};
    /// The stages that ran on the GPUs, if the cascade was cut.
    std::optional<int> gpu_stages = {};
};

/// Finds objects with exactly the boxes of OpenCV's `CascadeClassifier::detectMultiScale`, on any mix of devices.
///
/// A detector keeps its buffers and its plan between images, so frames of one size cost least. One thread may use it
/// at a time; detectors may share a runtime and a cascade. It keeps nothing of a huge image.
class Detector {
public:
    Detector(Runtime& runtime, const Cascade& cascade);
    Detector(Detector&&) noexcept;
    Detector& operator=(Detector&&) noexcept;
    ~Detector();

    /// Searches the image and waits for the result. An image smaller than the model's window holds no object.
    /// Throws UsageError for a malformed view, for options that `validate` refuses, and for `gpu_stages` above the
    /// model's stage count or without a GPU or emulated device. Throws Error past a limit or if a device fails.
    DetectResult detect(ImageView image, const DetectOptions& options = {});

    /// The same for gray pixels in a buffer of the detector's runtime, shaped `{width, height}`. They are searched
    /// where they are, so a frame that was decoded into the buffer, or that a kernel wrote, is not copied on the host.
    DetectResult detect_in(const Buffer<std::uint8_t>& gray, const DetectOptions& options = {});

private:
    class Search;
    std::unique_ptr<Search> search_;
};

}  // namespace tandem::haar
