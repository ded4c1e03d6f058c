#pragma once

#include "images/exif.hpp"
#include "images/frames.hpp"
#include "video/ffmpeg.hpp"

#include <mutex>
#include <optional>
#include <vector>

namespace tandem::haar {

/// Without the margins that its codec has added. Throws Error if it is past a limit.
Size visible_size(const AVFrame& frame);

/// To the nearest right angle, or nothing if it does not say.
std::optional<Orientation> orientation_of(const AVFrame& frame);
std::optional<Orientation> orientation_of(const AVStream& stream);

/// Gives frames the pixels that OpenCV's `VideoCapture` does. Any number of threads may use it at once.
class FrameConverter {
public:
    /// The frame must still have its margins, since the chroma of its last rows and columns is filtered from them.
    /// Throws Error.
    Image convert(const AVFrame& frame, Wanted wanted);

private:
    /// What one conversion needs, which takes longer to set up than to use.
    struct Workspace {
        Owned<SwsContext> scaler;
        Owned<AVFrame> bgr;
        int source_format = AV_PIX_FMT_NONE;
    };

    bool has_direct_way_to_gray(const AVFrame& frame);
    Image convert_through_bgr(const AVFrame& frame, Wanted wanted);
    Workspace take_workspace(const AVFrame& frame);

    std::mutex comparison_mutex_;
    /// The size for which the two ways to gray were compared last.
    Size compared_size_;
    bool do_ways_agree_ = false;

    std::mutex mutex_;
    std::vector<Workspace> idle_;
};

}  // namespace tandem::haar
