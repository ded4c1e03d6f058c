#pragma once

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace cv {
class CascadeClassifier;
}

namespace tandem::haar {

/// OpenCV's `CascadeClassifier` on the CPU.
class OpenCvDetector {
public:
    explicit OpenCvDetector(const std::filesystem::path& model);

    /// Sorted, as Tandem's are. The image must be gray, BGR or BGRA.
    std::vector<Detection> detect(ImageView image, const DetectOptions& options = {}) const;

    /// The detections and `levelWeights` of `outputRejectLevels`, sorted by box and then by weight. `neighbors` holds
    /// the `rejectLevels`, since OpenCV reports them in its place.
    DetectResult detect_with_weights(ImageView image, const DetectOptions& options) const;

    /// For all detectors in the process.
    static void set_threads(int threads);

private:
    std::shared_ptr<cv::CascadeClassifier> classifier_;
};

/// A gray image, by OpenCV's `cvtColor`.
Image opencv_gray(ImageView image);

/// An image of another size, by OpenCV's `resize`.
Image opencv_resized(ImageView gray, Size size);

/// The file of a stock model such as `frontalface_default` or `lbpcascade_frontalface`: in TANDEM_CASCADE_PATH,
/// or else where the build found OpenCV's data.
std::filesystem::path stock_model_file(const std::string& name);

}  // namespace tandem::haar
