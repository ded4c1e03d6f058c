#pragma once

#include <tandem/haar/image.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace tandem::haar {

/// What a frame is decoded for. With `gray`, a decoder may give what `to_gray` would make of its colours.
enum class Wanted { gray, colour };

/// One picture of a file, as far as it could not be left to another thread. It may outlive its reader. Its functions
/// throw Error for a fault of this frame alone.
struct Frame {
    /// Allocates no pixel, and gives the size before the picture is turned upright.
    std::function<Size()> measure;
    /// Keeps the contract of `decode_first_image`. Any thread may call it, once.
    std::function<Image(Wanted)> decode;
    /// What it holds that no other frame does.
    std::int64_t held_bytes = 0;
    /// Since the first frame, if the file says when it is shown.
    std::optional<double> seconds{};
    /// Its bytes, if it is a JPEG.
    std::shared_ptr<const std::vector<std::uint8_t>> jpeg{};
};

/// Cuts a file into frames, in memory that does not grow with their number.
class FrameReader {
public:
    FrameReader() = default;
    FrameReader(const FrameReader&) = delete;
    FrameReader& operator=(const FrameReader&) = delete;
    virtual ~FrameReader() = default;

    /// Nothing at the end. Throws Error for a fault that ends the file.
    virtual std::optional<Frame> next() = 0;
};

}  // namespace tandem::haar
