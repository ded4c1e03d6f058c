#pragma once

#include "codecs.hpp"

#include <string>
#include <vector>

namespace tandem::haar {

struct TiffPages {
    /// Where each page's directory lies in the file, with 0 for the file's first. Thumbnails and masks are no pages.
    std::vector<std::uint64_t> offsets{};
    /// Why there is more that cannot be read, or nothing.
    std::string fault{};
};

/// Throws Error if there is no page.
TiffPages pages_of_tiff(Bytes file);

Size measure_tiff_page(Bytes file, std::uint64_t offset);
Image decode_tiff_page(Bytes file, std::uint64_t offset);

}  // namespace tandem::haar
