#include "oracle.hpp"

#include <tandem/haar/image_file.hpp>

#include <algorithm>

namespace tandem::haar {

void PrintTo(const Detection& box, std::ostream* out) {
    *out << box.width << 'x' << box.height << " at " << box.x << ',' << box.y << " (" << box.neighbors << ')';
}

const Image& portrait() {
    static const Image image = to_gray(read_image(TANDEM_SAMPLE_PHOTO).view());
    return image;
}

ImageView face() {
    return crop(portrait().view(), 135, 80, {256, 280});
}

ImageView crop(ImageView image, int x, int y, Size size) {
    return {image.row(y) + x * bytes_per_pixel(image.format), size.width, size.height, image.stride_bytes,
            image.format};
}

testing::AssertionResult same_boxes(const std::vector<Detection>& found, const std::vector<Detection>& expected) {
    if (found == expected) return testing::AssertionSuccess();
    const auto [ours, theirs] = std::ranges::mismatch(found, expected);
    return testing::AssertionFailure() << found.size() << " boxes, and OpenCV has " << expected.size() << "; first "
                                       << (ours == found.end() ? "nothing" : testing::PrintToString(*ours)) << " for "
                                       << (theirs == expected.end() ? "nothing" : testing::PrintToString(*theirs));
}

std::size_t Comparison::check(ImageView image, const DetectOptions& options) {
    const std::vector<Detection> expected = oracle_.detect(image, options);
    EXPECT_TRUE(same_boxes(detector_.detect(image, options).detections, expected))
        << "image " << image.width << 'x' << image.height << ", scale factor " << options.scale_factor << ", neighbors "
        << options.min_neighbors << ", sizes " << options.min_size.width << 'x' << options.min_size.height << " to "
        << options.max_size.width << 'x' << options.max_size.height << ", GPU stages "
        << options.gpu_stages.value_or(0);
    return expected.size();
}

}  // namespace tandem::haar
