#pragma once

#include "codecs.hpp"

#include <vector>

namespace tandem::haar {

/// What a JPEG says before its pixels.
struct JpegHeader {
    Size size{};
    /// Whether it has a JFIF or an Adobe block.
    bool names_its_format = false;
    /// The content of its APP1 and APP2 segments, which hold EXIF, XMP and MPF data.
    std::vector<std::vector<std::uint8_t>> blocks{};
};

/// Empty for a picture that is no JPEG, or whose header is damaged.
JpegHeader jpeg_header_of(Bytes picture);

}  // namespace tandem::haar
