#include "photo_parts.hpp"

#include "exif.hpp"
#include "jpeg.hpp"

#include <algorithm>
#include <string_view>

namespace tandem::haar {
namespace {

/// Ultra HDR and depth photos list their pictures in XMP, the photo itself first. The type is an attribute or an
/// element.
std::size_t count_container_pictures(std::string_view xmp) {
    std::size_t count = 0;
    for (const std::string_view item : {"Item:Mime=\"image/", "Item:Mime='image/", "Item:Mime>image/"}) {
        for (std::size_t at = xmp.find(item); at != std::string_view::npos; at = xmp.find(item, at + 1)) ++count;
    }
    return count;
}

}  // namespace

PhotoParts::PhotoParts(Bytes photo) {
    constexpr std::string_view mpf_label{"MPF\0", 4};
    const JpegHeader header = jpeg_header_of(photo);
    pixels_ = std::int64_t{header.size.width} * header.size.height;
    std::size_t in_container = 0;
    for (const Bytes block : header.blocks) {
        has_exif_ |= is_exif(block);
        if (text_of(block).starts_with("http://ns.adobe.com/"))
            in_container += count_container_pictures(text_of(block));
        if (text_of(block).starts_with(mpf_label)) {
            has_mpf_ = true;
            lengths_ = mpf_lengths(block.subspan(mpf_label.size()));
        }
    }
    if (in_container > lengths_.size() + 1) lengths_.resize(in_container - 1);
    is_bare_ = !header.names_its_format && !has_exif_;
}

bool PhotoParts::claim(Bytes picture, bool is_wrapped) {
    const PhotoParts other{picture};
    if (!other.lengths_.empty()) return false;
    const bool is_smaller = other.pixels_ < pixels_;
    if (claimed_ < lengths_.size()) {
        // An editor may keep the list and drop the parts, and may change a part without mending the list.
        const std::uint32_t length = lengths_[claimed_++];
        return length == 0 || length == picture.size() || other.has_mpf_ || is_smaller;
    }
    // Cameras also append previews that only their maker's notes list.
    return has_exif_ && other.pixels_ > 0 && is_smaller && (other.is_bare_ || (is_wrapped && !other.has_exif_));
}

}  // namespace tandem::haar
