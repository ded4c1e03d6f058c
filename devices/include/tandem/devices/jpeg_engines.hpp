#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/native_stream.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace tandem {

/// The engines that some GPUs have for decoding baseline JPEGs, beside their multiprocessors. They are reached through
/// nvJPEG, which is loaded only here. They do not notice a damaged file.
class JpegEngines {
public:
    /// A file in the host's memory, and where its samples go in the GPU's: Y, Cb and Cr, each at its own resolution.
    struct Picture {
        std::span<const std::uint8_t> file;
        std::array<std::uint8_t*, 3> planes = {};
        std::array<Index, 3> pitch_bytes = {};
    };

    /// Takes over half a second. Throws Error with the reason if the device has none, or nvJPEG is not there.
    static std::unique_ptr<JpegEngines> open(const DeviceInfo& device);

    virtual ~JpegEngines() = default;

    /// So many pictures of one call are decoded at once.
    virtual int count() const = 0;

    /// For a native body on that device. The files must stay until its task has completed, and so long the next call
    /// must wait. It blocks until the stream's earlier work has ended. Throws Error if a file is refused.
    virtual void decode(const NativeStream& stream, std::span<const Picture> pictures) = 0;
};

}  // namespace tandem
