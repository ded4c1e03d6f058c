#pragma once

#include "files.hpp"

#include <tandem/haar/image.hpp>

#include <cstddef>
#include <optional>
#include <string>

namespace tandem::haar {

/// Reads YUV4MPEG2 video a frame at a time, and never waits for a byte of the frame after. It throws Error.
class Y4mReader {
public:
    /// Reads the header. The file must outlive the reader.
    explicit Y4mReader(InputFile& file);

    /// The luma of the next frame as a `gray` image, or nothing at the end. Deeper samples keep their top 8 bits.
    std::optional<Image> next_frame();

private:
    /// Without its line end. Nothing at the end of the file.
    std::optional<std::string> next_line();
    void take(std::span<std::uint8_t> target);
    void take_luma(Image& frame);

    InputFile& file_;
    Size size_;
    int bits_ = 8;
    /// Chroma and alpha, which follow the luma of each frame.
    std::size_t other_planes_bytes_ = 0;
};

}  // namespace tandem::haar
