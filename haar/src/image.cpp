#include <tandem/haar/image.hpp>

#include "gray.hpp"
#include "text.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace tandem::haar {
namespace {

void check_size(Size size) {
    if (size.width < 0 || size.height < 0) throw UsageError("an image cannot be " + to_string(size) + " pixels");
}

template <PixelFormat format>
void write_gray_row(const std::uint8_t* pixel, int width, std::uint8_t* gray) {
    constexpr int red = format == PixelFormat::rgb || format == PixelFormat::rgba ? 0 : 2;
    constexpr int blue = 2 - red;
    for (int x = 0; x < width; ++x, pixel += bytes_per_pixel(format)) {
        // The BT.601 weights, in 15-bit fixed point.
        gray[x] = (9798 * pixel[red] + 19235 * pixel[1] + 3735 * pixel[blue] + (1 << 14)) >> 15;
    }
}

}  // namespace

Image::Image(Size size, PixelFormat format) : size_(size), format_(format) {
    check_size(size);
    pixels_.resize(stride_bytes() * size.height);
}

void validate(ImageView image) {
    check_size(image.size());
    if (image.width == 0 || image.height == 0) return;
    if (image.pixels == nullptr) throw UsageError("the image has a size but no pixels");
    const std::ptrdiff_t row_bytes = std::ptrdiff_t{image.width} * bytes_per_pixel(image.format);
    if (image.height > 1 && std::abs(image.stride_bytes) < row_bytes) {
        throw UsageError("the image's stride is " + std::to_string(image.stride_bytes) + " bytes, but a row takes " +
                         std::to_string(row_bytes));
    }
}

void write_gray(ImageView image, std::uint8_t* gray) {
    if (image.width == 0) return;
    if (image.format == PixelFormat::gray && image.stride_bytes == image.width) {
        // One long copy is a quarter faster than one for each row.
        std::copy(image.row(0), image.row(image.height), gray);
        return;
    }
    for (int y = 0; y < image.height; ++y) {
        const std::uint8_t* from = image.row(y);
        std::uint8_t* to = gray + std::ptrdiff_t{y} * image.width;
        switch (image.format) {
            case PixelFormat::gray: std::copy_n(from, image.width, to); break;
            case PixelFormat::rgb: write_gray_row<PixelFormat::rgb>(from, image.width, to); break;
            case PixelFormat::bgr: write_gray_row<PixelFormat::bgr>(from, image.width, to); break;
            case PixelFormat::rgba: write_gray_row<PixelFormat::rgba>(from, image.width, to); break;
            case PixelFormat::bgra: write_gray_row<PixelFormat::bgra>(from, image.width, to); break;
        }
    }
}

Image to_gray(ImageView image) {
    validate(image);
    Image gray{image.size(), PixelFormat::gray};
    write_gray(image, gray.row(0));
    return gray;
}

}  // namespace tandem::haar
