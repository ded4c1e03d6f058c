#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tandem::haar {

/// Weighs the signs that a video has lost frames against the times of its frames, since sound files show some of them.
class Suspicion {
public:
    /// It counts unless it is dropped within a few packets. An empty cause is none.
    void raise(const std::string& cause);

    /// For what may be harmless. It counts only near a gap in the times, which alone is harmless too.
    void hint(const char* cause);

    /// Where two recordings were joined.
    void drop() { cause_.clear(); }

    /// Takes each packet of the video, and later each frame that comes of them.
    void pass_packet();
    /// It starts so many frames' time after the end of the one before.
    void pass_frame(double frames_late);

    /// At the end of the file.
    void settle();

    /// The cause of a loss, or nothing. Each is given once.
    std::string take_damage() { return std::exchange(damage_, {}); }

private:
    void match_hint_and_gap();

    std::int64_t packets_ = 0;
    std::string cause_;
    std::int64_t raised_at_ = 0;
    std::string damage_;

    const char* hint_ = nullptr;
    std::int64_t hinted_at_ = 0;
    std::optional<std::int64_t> gap_at_;
};

}  // namespace tandem::haar
