#pragma once

#include <tandem/haar/image.hpp>

#include <random>
#include <string>
#include <vector>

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
    int quality = 75;
    bool has_own_codes = false;
    /// RGB pixels of that size, in place of random ones.
    ImageView pixels{};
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

struct WebpVariant {
    Size size{40, 30};
    bool is_lossless = false;
    bool has_alpha = false;
    std::string exif{};
};

/// The numbers are those of the tags.
struct TiffVariant {
    Size size{40, 30};
    /// 0 and 1 gray, 2 colour, 3 palette, 5 CMYK, 6 YCbCr.
    int photometric = 2;
    int samples = 3;
    int bits = 8;
    /// 1 none, 5 LZW, 7 JPEG, 8 Deflate, 32773 PackBits.
    int compression = 1;
    int orientation = 1;
    bool is_planar = false;
    bool is_tiled = false;
    /// For TIFFOpen: `b` is big-endian, and `8` BigTIFF.
    const char* mode = "w";
    /// 1 a thumbnail, 2 a page of several, 4 a mask.
    int subfile_type = 0;
    /// Whether the next page is stored as a child of this one.
    bool has_child = false;
};

struct BmpVariant {
    Size size{40, 30};
    int bits = 24;
    /// 12 is OS/2's header; 40, 108 and 124 are those of Windows.
    int header_bytes = 40;
    bool is_top_down = false;
    bool has_runs = false;
    /// Of red, green and blue, or none.
    std::vector<std::uint32_t> masks{};
};

std::string sample_file(std::mt19937& random, const JpegVariant& variant);
std::string sample_file(std::mt19937& random, const PngVariant& variant);
std::string sample_file(std::mt19937& random, const PnmVariant& variant);
std::string sample_file(std::mt19937& random, const WebpVariant& variant);
std::string sample_file(std::mt19937& random, const TiffVariant& variant);
/// In the mode of the first page.
std::string sample_file(std::mt19937& random, const std::vector<TiffVariant>& pages);
std::string sample_file(std::mt19937& random, const BmpVariant& variant);

/// A file with these bytes for its palette and its pixels.
std::string bmp_file(const BmpVariant& variant, const std::string& palette, const std::string& pixels);

std::string little_endian(std::uint32_t value, int size_bytes);
std::string big_endian(std::uint32_t value, int size_bytes);

}  // namespace tandem::haar
