#pragma once

#include <tandem/haar/image.hpp>

#include <cstdint>

namespace tandem::haar::cpu {

/// The bytes of each channel's weight. As constants, they would each be multiplied by in several shifts and additions.
struct GrayWeights {
    std::uint16_t upper[3] = {};
    std::uint16_t lower[3] = {};
};

/// `write_gray` for a view in colour.
void write_gray_rows(ImageView image, std::uint8_t* gray);

/// A video's frame of an even width, with one sample of each chroma for 2 x 2 pixels.
struct Yuv420View {
    ImageView luma;
    ImageView blue;
    ImageView red;
};

/// The gray of the colours that FFmpeg's vector code for x86 gives it.
void write_gray_rows(const Yuv420View& image, std::uint8_t* gray);

}  // namespace tandem::haar::cpu
