#pragma once

#include <tandem/haar/image.hpp>

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <string_view>

// Files are held in strings, which are easy to cut, join and write out.
namespace tandem::haar {

int between(std::mt19937& random, int lowest, int highest);
Size random_size(std::mt19937& random);
std::string random_bytes(std::mt19937& random, std::size_t count);
Image random_image(std::mt19937& random, Size size, PixelFormat format);

Image decode(std::string_view file);

/// The message of the Error that `decode` throws, or "decoded".
std::string refusal_of(std::string_view file);

/// EXIF data, from its TIFF header on, with the orientation as its second entry.
std::string exif_block(int orientation, bool is_little_endian);

/// What OpenCV makes of these pixels in a file that has this orientation.
Image turned(const Image& stored, int orientation);

/// Compares colours, so a gray image can equal an RGB one.
::testing::AssertionResult same_pixels(ImageView actual, ImageView expected);

/// Whether `decode` gives what OpenCV's colour `imdecode` does.
::testing::AssertionResult decodes_like_opencv(std::string_view file);

/// What its `imread` gives, which unlike `imdecode` fills up a JPEG that breaks off. Empty if it refuses the file.
Image read_by_opencv(const std::string& path);

/// What OpenCV's `cvtColor` and `equalizeHist` make of a `gray` or `rgb` image.
Image equalized_by_opencv(const Image& image);

}  // namespace tandem::haar
