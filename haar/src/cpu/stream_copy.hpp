#pragma once

#include <cstddef>
#include <cstdint>

namespace tandem::haar::cpu {

/// Copies rows of `width` bytes to one after the other, past the cache. For bytes that a GPU reads next, that is faster
/// than `memcpy`, and leaves the cache to other data.
void stream_rows(const std::uint8_t* from, std::ptrdiff_t stride_bytes, int width, int height, std::uint8_t* to);

}  // namespace tandem::haar::cpu
