#pragma once

#include "images/codecs.hpp"

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace tandem::haar {

/// As a JPEG stores it. Its codes must not be more than their lengths allow.
struct HuffmanTable {
    /// How many codes have 1 bit, 2 bits, and so on.
    std::array<std::uint8_t, 16> counts{};
    std::vector<std::uint8_t> symbols{};
};

/// How the blocks of luma, or those of chroma, are coded.
struct BlockCoding {
    HuffmanTable dc{};
    HuffmanTable ac{};
    /// In zigzag order.
    std::array<std::uint8_t, 64> quantizers{};
};

/// The one scan of a baseline JPEG: a row of *units*, each with some blocks of luma, and then one of Cb and of Cr.
struct Scan {
    BlockCoding luma{};
    /// Nothing for a gray picture.
    std::optional<BlockCoding> chroma{};
    int luma_blocks_per_unit = 1;
    int units = 0;
    /// 0 if it has no restart markers.
    int units_per_interval = 0;
};

/// Follows the scan's codes in `data`, in a quarter of the time that decoding takes. Returns how many bytes lie before
/// the marker that ends it, if they hold every block and each could have come from pixels. Decoders agree on such a
/// scan, while on a damaged one each makes up pixels of its own.
std::optional<std::size_t> length_if_sound(const Scan& scan, Bytes data);

}  // namespace tandem::haar
