#include "opencv_detector.hpp"

#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace tandem::haar {
namespace {

cv::Mat to_matrix(ImageView image) {
    return {image.height, image.width, CV_8UC(bytes_per_pixel(image.format)), const_cast<std::uint8_t*>(image.pixels),
            static_cast<std::size_t>(image.stride_bytes)};
}

}  // namespace

OpenCvDetector::OpenCvDetector(const std::filesystem::path& model)
    : classifier_(std::make_shared<cv::CascadeClassifier>(model.string())) {
    if (classifier_->empty()) throw std::runtime_error("OpenCV cannot load " + model.string());
    // Its OpenCL code gives other boxes.
    cv::ocl::setUseOpenCL(false);
}

std::vector<Detection> OpenCvDetector::detect(ImageView image, const DetectOptions& options) const {
    std::vector<cv::Rect> boxes;
    std::vector<int> neighbors;
    classifier_->detectMultiScale(to_matrix(image), boxes, neighbors, options.scale_factor, options.min_neighbors, 0,
                                  {options.min_size.width, options.min_size.height},
                                  {options.max_size.width, options.max_size.height});
    std::vector<Detection> found;
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        const cv::Rect& box = boxes[index];
        found.push_back({box.x, box.y, box.width, box.height, neighbors.at(index)});
    }
    std::ranges::sort(found);
    return found;
}

DetectResult OpenCvDetector::detect_with_weights(ImageView image, const DetectOptions& options) const {
    std::vector<cv::Rect> boxes;
    std::vector<int> levels;
    std::vector<double> weights;
    classifier_->detectMultiScale(to_matrix(image), boxes, levels, weights, options.scale_factor, options.min_neighbors,
                                  0, {options.min_size.width, options.min_size.height},
                                  {options.max_size.width, options.max_size.height}, true);
    std::vector<std::pair<Detection, double>> found;
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        const cv::Rect& box = boxes[index];
        found.push_back({{box.x, box.y, box.width, box.height, levels.at(index)}, weights.at(index)});
    }
    std::ranges::sort(found);
    DetectResult result;
    for (const auto& [box, weight] : found) {
        result.detections.push_back(box);
        result.weights.push_back(weight);
    }
    return result;
}

void OpenCvDetector::set_threads(int threads) {
    cv::setNumThreads(threads);
}

Image opencv_gray(ImageView image) {
    Image gray{image.size(), PixelFormat::gray};
    cv::Mat pixels = to_matrix(gray.view());
    switch (image.format) {
        case PixelFormat::gray: to_matrix(image).copyTo(pixels); break;
        case PixelFormat::rgb: cv::cvtColor(to_matrix(image), pixels, cv::COLOR_RGB2GRAY); break;
        case PixelFormat::bgr: cv::cvtColor(to_matrix(image), pixels, cv::COLOR_BGR2GRAY); break;
        case PixelFormat::rgba: cv::cvtColor(to_matrix(image), pixels, cv::COLOR_RGBA2GRAY); break;
        case PixelFormat::bgra: cv::cvtColor(to_matrix(image), pixels, cv::COLOR_BGRA2GRAY); break;
    }
    return gray;
}

Image opencv_resized(ImageView gray, Size size) {
    Image resized{size, PixelFormat::gray};
    cv::Mat pixels = to_matrix(resized.view());
    cv::resize(to_matrix(gray), pixels, pixels.size(), 0, 0,
               size.width < gray.width ? cv::INTER_AREA : cv::INTER_CUBIC);
    return resized;
}

std::filesystem::path stock_model_file(const std::string& name) {
    const bool is_lbp = name.starts_with("lbpcascade_");
    const std::string file = (is_lbp ? name : "haarcascade_" + name) + ".xml";
    const char* const list = std::getenv("TANDEM_CASCADE_PATH");
    std::istringstream folders{list != nullptr ? list : ""};
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (std::filesystem::path path = std::filesystem::path{folder} / file; exists(path)) return path;
    }
    const std::filesystem::path haar_folder{OPENCV_CASCADE_DIR};
    return (is_lbp ? haar_folder.parent_path() / "lbpcascades" : haar_folder) / file;
}

}  // namespace tandem::haar
