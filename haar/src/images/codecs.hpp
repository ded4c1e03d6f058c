#pragma once

#include <tandem/haar/image.hpp>

#include <cstdint>
#include <cstdio>
#include <span>

namespace tandem::haar {

using Bytes = std::span<const std::uint8_t>;

/// Takes a whole file that starts with the format's signature, and keeps the contract of `decode_image`.
using Decoder = Image(Bytes file);

/// Takes a valid `gray` or `rgb` view that is not empty. It may leave a failed write for `std::ferror` to find.
using Encoder = void(ImageView image, std::FILE* file);

Image decode_jpeg(Bytes file);
Image decode_png(Bytes file);
Image decode_pnm(Bytes file);

void encode_jpeg(ImageView image, std::FILE* file);
void encode_png(ImageView image, std::FILE* file);
void encode_pgm(ImageView image, std::FILE* file);
void encode_ppm(ImageView image, std::FILE* file);

}  // namespace tandem::haar
