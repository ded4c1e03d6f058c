#pragma once

#include "codecs.hpp"

#include <cstddef>
#include <vector>

namespace tandem::haar {

/// Tells a JPEG's own parts, such as a gain map, a preview or a second view, from the next frame of a stream.
class PhotoParts {
public:
    /// A picture in another format has no parts.
    explicit PhotoParts(Bytes photo);

    /// Call it for the pictures after the photo, in their order. `is_wrapped`: more than padding lies before this one.
    bool claim(Bytes picture, bool is_wrapped);

private:
    std::int64_t pixels_ = 0;
    bool has_exif_ = false;
    bool has_mpf_ = false;
    /// It has none of the blocks that a JPEG has if it was saved as a file of its own.
    bool is_bare_ = false;
    /// Of the parts that it lists: 0 where it does not say.
    std::vector<std::uint32_t> lengths_;
    std::size_t claimed_ = 0;
};

}  // namespace tandem::haar
