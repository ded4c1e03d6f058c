#include "pictures.hpp"

#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <vector>

namespace tandem::haar {
namespace {

std::array<int, 3> rgb_at(ImageView image, int x, int y) {
    const std::uint8_t* pixel = image.row(y) + x * bytes_per_pixel(image.format);
    switch (image.format) {
        case PixelFormat::gray: return {pixel[0], pixel[0], pixel[0]};
        case PixelFormat::bgr:
        case PixelFormat::bgra: return {pixel[2], pixel[1], pixel[0]};
        default: return {pixel[0], pixel[1], pixel[2]};
    }
}

/// OpenCV only reads the pixels, but its matrices know no const.
cv::Mat matrix_of(const Image& image) {
    return {image.height(), image.width(), CV_8UC(bytes_per_pixel(image.format())),
            const_cast<std::uint8_t*>(image.row(0))};
}

}  // namespace

int between(std::mt19937& random, int lowest, int highest) {
    return std::uniform_int_distribution{lowest, highest}(random);
}

Size random_size(std::mt19937& random) {
    return {between(random, 1, 150), between(random, 1, 40)};
}

std::string random_bytes(std::mt19937& random, std::size_t count) {
    std::string bytes(count, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    return bytes;
}

Image random_image(std::mt19937& random, Size size, PixelFormat format) {
    Image image{size, format};
    std::ranges::copy(random_bytes(random, image.stride_bytes() * size.height), image.row(0));
    return image;
}

Image decode(std::string_view file) {
    // A copy of the exact size, so that a sanitizer sees any read past the end.
    return decode_image(std::vector<std::uint8_t>(file.begin(), file.end()));
}

std::string refusal_of(std::string_view file) {
    try {
        decode(file);
        return "decoded";
    } catch (const Error& error) {
        return error.what();
    }
}

std::string exif_block(int orientation, bool is_little_endian) {
    std::string block = is_little_endian ? "II" : "MM";
    const auto append = [&](int value, int size_bytes) {
        for (int i = 0; i < size_bytes; ++i) {
            block += static_cast<char>(value >> 8 * (is_little_endian ? i : size_bytes - 1 - i));
        }
    };
    const auto append_short_entry = [&](int tag, int value) {
        append(tag, 2);
        append(3, 2);  // of type SHORT
        append(1, 4);  // one value
        append(value, 2);
        append(0, 2);
    };
    append(42, 2);
    append(8, 4);  // where the directory starts
    append(2, 2);  // its entries
    append_short_entry(0x0103, 6);
    append_short_entry(0x0112, orientation);
    append(0, 4);  // no further directory
    return block;
}

Image turned(const Image& stored, int orientation) {
    cv::Mat pixels = matrix_of(stored).clone();
    if (orientation >= 5) pixels = pixels.t();
    constexpr int flip_codes[] = {1, -1, 0};
    if (const int flip = (orientation - 1) % 4; flip > 0) cv::flip(pixels, pixels, flip_codes[flip - 1]);
    Image upright{{pixels.cols, pixels.rows}, stored.format()};
    std::copy(pixels.datastart, pixels.dataend, upright.row(0));
    return upright;
}

::testing::AssertionResult same_pixels(ImageView actual, ImageView expected) {
    if (actual.size() != expected.size()) {
        return ::testing::AssertionFailure() << "the size is " << actual.width << "x" << actual.height << ", not "
                                             << expected.width << "x" << expected.height;
    }
    for (int y = 0; y < actual.height; ++y) {
        for (int x = 0; x < actual.width; ++x) {
            if (rgb_at(actual, x, y) == rgb_at(expected, x, y)) continue;
            return ::testing::AssertionFailure()
                   << "pixel " << x << "," << y << " is " << ::testing::PrintToString(rgb_at(actual, x, y)) << ", not "
                   << ::testing::PrintToString(rgb_at(expected, x, y));
        }
    }
    return ::testing::AssertionSuccess();
}

::testing::AssertionResult decodes_like_opencv(std::string_view file) {
    const cv::Mat expected = cv::imdecode(std::vector<uchar>(file.begin(), file.end()), cv::IMREAD_COLOR);
    if (expected.empty()) return ::testing::AssertionFailure() << "OpenCV refuses the file";
    const auto stride_bytes = static_cast<std::ptrdiff_t>(expected.step[0]);
    return same_pixels(decode(file).view(),
                       {expected.data, expected.cols, expected.rows, stride_bytes, PixelFormat::bgr});
}

Image read_by_opencv(const std::string& path) {
    const cv::Mat pixels = cv::imread(path, cv::IMREAD_COLOR);
    Image image{{pixels.cols, pixels.rows}, PixelFormat::bgr};
    std::copy(pixels.datastart, pixels.dataend, image.row(0));
    return image;
}

Image equalized_by_opencv(const Image& image) {
    cv::Mat pixels = matrix_of(image);
    if (image.format() == PixelFormat::rgb) cv::cvtColor(pixels, pixels, cv::COLOR_RGB2GRAY);
    Image equalized{image.size(), PixelFormat::gray};
    cv::equalizeHist(pixels, cv::Mat(image.height(), image.width(), CV_8UC1, equalized.row(0)));
    return equalized;
}

}  // namespace tandem::haar
