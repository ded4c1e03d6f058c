#include "classifier.hpp"

#include <algorithm>
#include <utility>

namespace tandem::python {

Classifier::Classifier(std::shared_ptr<Runtime> runtime, haar::Cascade cascade)
    : runtime_(std::move(runtime)), cascade_(std::move(cascade)) {}

haar::Detector Classifier::take_detector(haar::Size size) {
    constexpr std::size_t sizes_kept = 2;
    std::unique_lock lock{mutex_};
    auto found = std::ranges::find(idle_, size, &Idle::size);
    if (found == idle_.end() && idle_.size() >= sizes_kept) found = idle_.begin();
    if (found == idle_.end()) {
        lock.unlock();
        return {*runtime_, cascade_};
    }
    haar::Detector detector = std::move(found->detector);
    idle_.erase(found);
    return detector;
}

void Classifier::keep_detector(haar::Size size, haar::Detector detector) {
    const std::lock_guard lock{mutex_};
    idle_.push_back({size, std::move(detector)});
}

haar::DetectResult Classifier::detect(haar::ImageView image, const haar::DetectOptions& options) {
    haar::Detector detector = take_detector(image.size());
    haar::DetectResult result = detector.detect(image, options);
    keep_detector(image.size(), std::move(detector));
    return result;
}

haar::DetectResult Classifier::detect_in(const Buffer<std::uint8_t>& gray, const haar::DetectOptions& options) {
    const haar::Size size{static_cast<int>(gray.shape()[0]), static_cast<int>(gray.shape()[1])};
    haar::Detector detector = take_detector(size);
    haar::DetectResult result = detector.detect_in(gray, options);
    keep_detector(size, std::move(detector));
    return result;
}

std::vector<haar::PictureResult> Classifier::detect_all(const std::vector<Picture>& pictures,
                                                        const haar::DetectOptions& options,
                                                        const std::function<void()>& between) {
    std::vector<haar::PictureResult> results;
    haar::BatchDetector batch{
        *runtime_, cascade_, {.detect = options, .expected_inputs = pictures.size()}, [&](haar::PictureResult result) {
            results.push_back(std::move(result));
        }};
    for (const Picture& picture : pictures) {
        between();
        const auto* path = std::get_if<std::string>(&picture);
        path != nullptr ? batch.push(haar::Input{*path}) : batch.push(std::get<haar::ImageView>(picture));
    }
    batch.wait();
    return results;
}

}  // namespace tandem::python
