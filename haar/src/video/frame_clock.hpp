#pragma once

#include "video/ffmpeg.hpp"

#include <cstdint>
#include <optional>

namespace tandem::haar {

/// Gives a video's frames their times. One without a stamp follows on the one before: MPEG-PS need stamp only a frame
/// in 0.7 s, and in AVI those that the decoder has held back to the end have none.
class FrameClock {
public:
    struct Time {
        /// From the first stamp on. Nothing before that.
        std::optional<double> seconds;
        /// From the end of the frame before, in units of that frame's length.
        double frames_late = 0;
    };

    explicit FrameClock(AVRational unit) : unit_(unit) {}

    /// Takes the frames in the order in which they are shown.
    Time tick(std::int64_t stamp, double seconds_shown) {
        if (!first_stamp_ && stamp == AV_NOPTS_VALUE) return {};
        if (!first_stamp_) first_stamp_ = stamp;
        const double ticks = static_cast<double>(stamp) - static_cast<double>(*first_stamp_);
        const double seconds = stamp != AV_NOPTS_VALUE ? ticks * unit_.num / unit_.den : end_seconds_;
        const Time time{seconds, last_length_seconds_ > 0 ? (seconds - end_seconds_) / last_length_seconds_ : 0};
        end_seconds_ = seconds + seconds_shown;
        last_length_seconds_ = seconds_shown;
        return time;
    }

private:
    AVRational unit_;
    std::optional<std::int64_t> first_stamp_;
    /// Of the last frame.
    double end_seconds_ = 0;
    double last_length_seconds_ = 0;
};

}  // namespace tandem::haar
