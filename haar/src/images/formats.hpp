#pragma once

#include "codecs.hpp"

#include <cstddef>
#include <filesystem>

namespace tandem::haar {

/// So many bytes at the start of a file tell its format.
inline constexpr std::size_t signature_bytes = 18;

/// The decoder for a file that starts with these bytes. Throws Error if there is none.
const Decoder& decoder_for(Bytes start);

bool is_y4m(Bytes start);

/// In a format that is read or not.
bool is_picture(Bytes start);

bool is_read_by(const Decoder& decoder, Bytes start);

/// Whether the file is a picture, in a format that is read or not, or is named like one and so was meant to be.
bool is_meant_as_picture(const std::filesystem::path& path, Bytes start);

/// The encoder that the path's extension names, or null.
Encoder* encoder_for(const std::filesystem::path& path);

}  // namespace tandem::haar
