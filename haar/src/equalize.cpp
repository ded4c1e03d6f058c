#include <tandem/haar/image.hpp>

#include "rounding.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace tandem::haar {

Image equalize(ImageView image) {
    Image gray = to_gray(image);
    const std::span<std::uint8_t> pixels{gray.row(0), gray.row(gray.height())};
    if (pixels.empty()) return gray;

    std::array<std::int64_t, 256> counts{};
    for (const std::uint8_t value : pixels) ++counts[value];
    int darkest = 0;
    while (counts[darkest] == 0) ++darkest;
    const std::int64_t brighter_pixels = std::ssize(pixels) - counts[darkest];
    if (brighter_pixels == 0) return gray;

    // In single precision, since OpenCV's rounding decides some of the values.
    const float scale = 255.0F / static_cast<float>(brighter_pixels);
    std::array<std::uint8_t, 256> spread{};
    std::int64_t rank = 0;
    for (int value = darkest + 1; value < 256; ++value) {
        rank += counts[value];
        spread[value] = std::min(round_to_int(static_cast<float>(rank) * scale), 255);
    }
    for (std::uint8_t& value : pixels) value = spread[value];
    return gray;
}

}  // namespace tandem::haar
