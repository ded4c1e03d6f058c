#include "cpu/gray_rows.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gray_rows.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::haar::cpu::HWY_NAMESPACE {

// The compiler turns these loops into vector code for each instruction set. Sums of 16 bits fill twice the lanes.

/// The weights' upper and lower bytes are summed apart, and neither sum overflows.
HWY_INLINE std::uint16_t gray_of(std::uint16_t first, std::uint16_t second, std::uint16_t third, GrayWeights weights) {
    const std::uint16_t upper = weights.upper[0] * first + weights.upper[1] * second + weights.upper[2] * third;
    const std::uint16_t lower = weights.lower[0] * first + weights.lower[1] * second + weights.lower[2] * third;
    return static_cast<std::uint16_t>(upper + (lower >> 8) + 64) >> 7;
}

template <int pixel_bytes>
void write_gray_row(const std::uint8_t* HWY_RESTRICT pixels, int width, GrayWeights weights,
                    std::uint8_t* HWY_RESTRICT gray) {
    for (int x = 0; x < width; ++x, pixels += pixel_bytes) gray[x] = gray_of(pixels[0], pixels[1], pixels[2], weights);
}

void write_rows(ImageView image, GrayWeights weights, std::uint8_t* gray) {
    const auto write_row = bytes_per_pixel(image.format) == 3 ? write_gray_row<3> : write_gray_row<4>;
    for (int y = 0; y < image.height; ++y, gray += image.width) write_row(image.row(y), image.width, weights, gray);
}

/// (sample - zero) * factor / 2^13, rounded down.
HWY_INLINE std::int16_t term_of(std::int16_t sample, std::int16_t zero, std::int16_t factor) {
    return static_cast<std::int16_t>(static_cast<std::int16_t>((sample - zero) * 8) * factor >> 16);
}

HWY_INLINE std::uint16_t channel_of(std::int16_t luma_term, std::int16_t chroma_term) {
    const auto sum = static_cast<std::int16_t>(luma_term + chroma_term);
    return std::min<std::int16_t>(std::max<std::int16_t>(sum, 0), 255);
}

/// The factors are those of BT.601 for the limited range.
void write_gray_pairs(const std::uint8_t* HWY_RESTRICT luma, const std::uint8_t* HWY_RESTRICT blue_chroma,
                      const std::uint8_t* HWY_RESTRICT red_chroma, std::ptrdiff_t pairs, GrayWeights weights,
                      std::uint8_t* HWY_RESTRICT gray) {
    for (std::ptrdiff_t pair = 0; pair < pairs; ++pair) {
        const std::int16_t red = term_of(red_chroma[pair], 128, 13'075);
        const auto green =
            static_cast<std::int16_t>(term_of(blue_chroma[pair], 128, -3'209) + term_of(red_chroma[pair], 128, -6'660));
        const std::int16_t blue = term_of(blue_chroma[pair], 128, 16'525);
        const auto gray_for = [&](int sample) {
            const std::int16_t level = term_of(static_cast<std::int16_t>(sample), 16, 9'539);
            return gray_of(channel_of(level, red), channel_of(level, green), channel_of(level, blue), weights);
        };
        // Both pixels stay in the lane of their chroma.
        std::uint16_t both = 0;
        std::memcpy(&both, luma + 2 * pair, sizeof both);
        both = gray_for(both & 255) | gray_for(both >> 8) << 8;
        std::memcpy(gray + 2 * pair, &both, sizeof both);
    }
}

void write_planar_rows(const Yuv420View& image, GrayWeights weights, std::uint8_t* gray) {
    for (int y = 0; y < image.luma.height; ++y, gray += image.luma.width)
        write_gray_pairs(image.luma.row(y), image.blue.row(y / 2), image.red.row(y / 2), image.luma.width / 2, weights,
                         gray);
}

}  // namespace tandem::haar::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::haar::cpu {

namespace {

GrayWeights weights_for(PixelFormat format) {
    const bool is_red_first = format == PixelFormat::rgb || format == PixelFormat::rgba;
    const int whole[] = {is_red_first ? red_weight : blue_weight, green_weight,
                         is_red_first ? blue_weight : red_weight};
    GrayWeights weights;
    for (int channel = 0; channel < 3; ++channel) {
        weights.upper[channel] = whole[channel] / 256;
        weights.lower[channel] = whole[channel] % 256;
    }
    return weights;
}

}  // namespace

HWY_EXPORT(write_rows);
HWY_EXPORT(write_planar_rows);

void write_gray_rows(ImageView image, std::uint8_t* gray) {
    HWY_DYNAMIC_DISPATCH(write_rows)(image, weights_for(image.format), gray);
}

void write_gray_rows(const Yuv420View& image, std::uint8_t* gray) {
    HWY_DYNAMIC_DISPATCH(write_planar_rows)(image, weights_for(PixelFormat::rgb), gray);
}

}  // namespace tandem::haar::cpu
#endif
