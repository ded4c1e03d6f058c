#pragma once

#include <tandem/queues/range.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// Bit `i % 64` of word `i / 64` stands for element `i`. Vectors, and a GPU's threads, take a byte at a time.
using MaskWord = std::uint64_t;
inline constexpr int word_bits = 64;
inline constexpr int byte_bits = 8;
static_assert(std::endian::native == std::endian::little);

/// Copies those of `size` elements whose bits are set, and writes nothing else. Later bits of the last word are 0.
void copy_marked(const void* in, Index size, std::size_t element_bytes, const MaskWord* mask, void* out);

}  // namespace tandem::detail
