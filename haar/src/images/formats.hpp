#pragma once

#include "codecs.hpp"

#include <cstddef>
#include <filesystem>

namespace tandem::haar {

/// So many bytes at the start of a file tell its format.
inline constexpr std::size_t signature_bytes = 16;

/// The decoder for a file that starts with these bytes. Throws Error if there is none.
Decoder& decoder_for(Bytes start);

/// The encoder that the path's extension names, or null.
Encoder* encoder_for(const std::filesystem::path& path);

}  // namespace tandem::haar
