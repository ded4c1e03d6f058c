#pragma once

#include "images/exif.hpp"

#include <tandem/haar/image.hpp>
#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/queue.hpp>

#include <cstdint>

namespace tandem::haar {

/// How the samples of a JPEG lie in memory: Y, and unless it is gray, then Cb and Cr. Each is padded to whole units.
struct Planes {
    static constexpr int block_side = 8;

    /// As it is stored.
    Size size{};
    Orientation orientation{};
    /// The blocks of luma in a unit, which has one of each chroma.
    Size blocks{1, 1};
    Size units{};
    int count = 1;

    constexpr Size upright_size() const { return orientation.transposes ? Size{size.height, size.width} : size; }
    constexpr int pitch(int plane) const { return units.width * block_side * (plane == 0 ? blocks.width : 1); }
    /// It also takes `count`.
    constexpr int start(int plane) const {
        const int planes_of_chroma = plane == 0 ? 0 : blocks.width * blocks.height + plane - 1;
        return planes_of_chroma * units.width * units.height * block_side * block_side;
    }
    constexpr int bytes() const { return start(count); }
};

/// Writes what libjpeg, `turn_upright` and `to_gray` make of the planes that start at `first`.
void dispatch_gray(Queue& queue, DeviceId device, const Planes& planes, const Buffer<std::uint8_t>& samples,
                   Index first, Buffer<std::uint8_t>& gray);

}  // namespace tandem::haar
