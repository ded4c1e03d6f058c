#pragma once

#include "video/ffmpeg.hpp"
#include "video/landmarks.hpp"
#include "video/suspicion.hpp"
#include "video/video.hpp"

#include <exception>
#include <optional>
#include <string>

namespace tandem::haar {

/// Takes the packets of the main video stream out of a file or a camera.
class Demuxer {
public:
    /// Throws Error if there is no such stream, or if its frames are past a limit.
    Demuxer(InputFile file, const Container& container);
    Demuxer(const Demuxer&) = delete;
    Demuxer& operator=(const Demuxer&) = delete;

    const AVStream& stream() const { return *stream_; }

    /// Whether the next packet may not exist yet.
    bool is_live() const { return !file_.size() || !io_; }

    /// Valid until the next call. Null at the end, and an Error if the file breaks off or cannot be read on.
    const AVPacket* next();

    /// Why frames may be missing near the last packet, or nothing. Each cause is given once.
    std::string take_damage() { return suspicion_.take_damage(); }

    /// Takes each decoded frame, as `Suspicion` does, and whether the decoder has hidden damage in it or near it.
    void note_frame(double frames_late, bool is_damaged);

    /// An Error that says what cannot be decoded, and why.
    Error failure(const std::string& reason) const;

private:
    static int read(void* self, std::uint8_t* target, int count);
    static std::int64_t seek(void* self, std::int64_t offset, int whence);

    std::size_t take(std::span<std::uint8_t> target);
    const AVInputFormat* probe();
    void open(const AVInputFormat* format, const std::string& name);
    void choose_stream();
    int read_packet();
    bool is_partial_and_last();
    const AVPacket* end();
    void check_the_rest();
    std::int64_t frames_in_index() const;
    void note_own(const AVPacket& packet);
    void note(const AVPacket& packet);
    bool is_cut_short() const;
    bool states_more_frames() const;
    bool is_format(const char* name) const;
    void check(int code) const;

    const Ffmpeg& av_ = ffmpeg();
    InputFile file_;
    std::uint64_t position_ = 0;
    Landmarks landmarks_;
    const char* title_;
    /// What a callback could not throw.
    std::exception_ptr read_failure_;
    /// Null for a camera.
    Owned<AVIOContext> io_;
    Owned<AVFormatContext> context_;
    AVStream* stream_ = nullptr;
    Owned<AVPacket> packet_ = own(av_.av_packet_alloc());
    /// The one after it, if that has been read.
    Owned<AVPacket> ahead_;

    Suspicion suspicion_;
    bool has_had_breaks_ = false;

    std::int64_t own_packets_ = 0;
    std::int64_t last_own_byte_ = 0;
    std::int64_t last_own_stamp_ = -1;
    /// Where the first packet of another video stream lies, if it has had one.
    std::optional<std::int64_t> other_video_byte_;

    // How far the packets of all streams have reached.
    std::int64_t end_byte_ = 0;
    double end_seconds_ = 0;
    double longest_step_seconds_ = 0;
};

}  // namespace tandem::haar
