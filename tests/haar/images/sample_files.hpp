#pragma once

#include <tandem/haar/image.hpp>

#include <random>
#include <string>

// Valid files of random pixels, in the variants that `write_image` does not write.
namespace tandem::haar {

enum class JpegColours { gray, ycbcr, rgb, cmyk, ycck };

struct JpegVariant {
    Size size{40, 30};
    JpegColours colours = JpegColours::ycbcr;
    /// How many samples of the first component go with one of the others.
    Size subsampling{1, 1};
    bool is_progressive = false;
    bool is_arithmetic = false;
    int restart_interval = 0;
    std::string exif{};
};

struct PngVariant {
    Size size{40, 30};
    /// As in the file: 0 gray, 2 colour, 3 palette, 4 gray and alpha, 6 colour and alpha.
    int colour_type = 2;
    int bit_depth = 8;
    bool is_interlaced = false;
    bool has_transparent_colour = false;
    std::string exif{};
    bool is_exif_last = false;
};

struct PnmVariant {
    Size size{40, 30};
    /// The digit after the P.
    int type = 6;
    int max_value = 255;
};

std::string sample_file(std::mt19937& random, const JpegVariant& variant);
std::string sample_file(std::mt19937& random, const PngVariant& variant);
std::string sample_file(std::mt19937& random, const PnmVariant& variant);

}  // namespace tandem::haar
