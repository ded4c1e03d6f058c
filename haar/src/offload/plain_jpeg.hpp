#pragma once

#include "images/codecs.hpp"
#include "offload/planes.hpp"

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <vector>

namespace tandem::haar {

/// A JPEG of which a GPU's engines and libjpeg make the same samples: one sound baseline scan of gray, or of YCbCr as
/// 4:4:4, 4:2:2 or 4:2:0. Its header is written anew from what libjpeg read, so that no decoder can read it otherwise.
struct PlainJpeg {
    /// Nothing for any other file, also for one that cannot be read at all.
    static std::optional<PlainJpeg> of(Bytes file, std::pmr::memory_resource& memory);

    /// On the CPU.
    void decode(std::uint8_t* samples) const;

    std::pmr::vector<std::uint8_t> file;
    Planes planes;
};

}  // namespace tandem::haar
