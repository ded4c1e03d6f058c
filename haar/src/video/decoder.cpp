#include "video/conversion.hpp"
#include "video/demuxer.hpp"
#include "video/frame_clock.hpp"
#include "video/video.hpp"

#include <tandem/haar/image_file.hpp>

#include <algorithm>
#include <utility>

namespace tandem::haar {
namespace {

/// What a video's frames share with its decoder.
struct Source {
    Source(InputFile file, const Container& container) : demuxer(std::move(file), container) {}

    Demuxer demuxer;
    FrameConverter converter;
};

struct DecodedFrame {
    /// It outlives the pixels, which may lie in a camera's own buffer.
    std::shared_ptr<Source> source;
    Owned<AVFrame> pixels;
};

std::int64_t bytes_held_by(const AVFrame& frame) {
    std::int64_t bytes = 0;
    for (const AVBufferRef* buffer : frame.buf)
        bytes += buffer != nullptr ? static_cast<std::int64_t>(buffer->size) : 0;
    return bytes;
}

/// Each holds a frame. FFmpeg advises against more than 16.
int decoding_threads(int threads, const AVCodecParameters& video) {
    const std::int64_t pixels = std::max<std::int64_t>(std::int64_t{video.width} * video.height, 1);
    return static_cast<int>(std::clamp<std::int64_t>(max_file_pixels / pixels, 1, std::clamp(threads, 1, 16)));
}

Frame failed_frame(const Error& failure) {
    return {[failure]() -> Size { throw Error{failure}; }, [failure](Wanted) -> Image { throw Error{failure}; }};
}

class VideoDecoder final : public FrameReader {
public:
    VideoDecoder(InputFile file, const Container& container, int threads)
        : source_(std::make_shared<Source>(std::move(file), container)), orientation_(container.orientation) {
        const AVStream& stream = demuxer_.stream();
        const AVCodec* const codec = av_.avcodec_find_decoder(stream.codecpar->codec_id);
        if (codec == nullptr) {
            throw demuxer_.failure(std::string{"this FFmpeg has no decoder for its codec ("} +
                                   av_.avcodec_get_name(stream.codecpar->codec_id) + ")");
        }
        orientation_ = orientation_of(stream).value_or(orientation_);
        context_ = own(av_.avcodec_alloc_context3(codec));
        forget_logged_error();
        check(av_.avcodec_parameters_to_context(context_.get(), stream.codecpar));
        context_->opaque = &complaints_;
        context_->pkt_timebase = stream.time_base;
        context_->max_pixels = max_file_pixels;
        context_->apply_cropping = 0;
        context_->thread_count = decoding_threads(threads, *stream.codecpar);
        // Threads that take a frame each hold it back until as many more have come.
        if (demuxer_.is_live()) context_->thread_type = FF_THREAD_SLICE;
        check(av_.avcodec_open2(context_.get(), codec, nullptr));
    }

    std::optional<Frame> next() override {
        Owned<AVFrame> pixels = own(av_.av_frame_alloc());
        while (true) {
            if (const std::string damage = demuxer_.take_damage(); !damage.empty() && !fault_)
                return failed_frame(demuxer_.failure("frames near this one may be lost (" + damage + ")"));
            forget_logged_error();
            int code = av_.avcodec_receive_frame(context_.get(), pixels.get());
            if (code == 0) return frame_of(std::move(pixels));
            if (code == AVERROR_EOF || (code == AVERROR(EAGAIN) && is_draining_)) return end();
            if (code == AVERROR(EAGAIN)) code = send_packet();
            if (code >= 0) continue;
            if (has_started_) return failed_frame(demuxer_.failure(reason_for(code)));
            early_damage_ = std::make_exception_ptr(demuxer_.failure(reason_for(code)));
        }
    }

private:
    int send_packet() {
        const AVPacket* packet = nullptr;
        try {
            packet = demuxer_.next();
        } catch (const Error&) {
            // The frames that the decoder still holds come first.
            fault_ = std::current_exception();
        }
        is_draining_ = packet == nullptr;
        if (packet != nullptr) packet_duration_ = packet->duration;
        if (packet != nullptr && std::exchange(is_first_packet_, false))
            has_started_ = (packet->flags & AV_PKT_FLAG_KEY) != 0;
        return av_.avcodec_send_packet(context_.get(), packet);
    }

    std::optional<Frame> end() const {
        if (fault_) std::rethrow_exception(fault_);
        if (!has_started_ && early_damage_) std::rethrow_exception(early_damage_);
        return std::nullopt;
    }

    Frame frame_of(Owned<AVFrame> pixels) {
        const bool has_complained = complaints_.take() && has_started_;
        has_started_ = true;
        const FrameClock::Time time = clock_.tick(pixels->best_effort_timestamp, seconds_shown(*pixels));
        demuxer_.note_frame(time.frames_late, has_complained || pixels->decode_error_flags != 0);
        // H.264 may say it with one frame for all that follow.
        orientation_ = orientation_of(*pixels).value_or(orientation_);
        const auto frame = std::make_shared<const DecodedFrame>(DecodedFrame{source_, std::move(pixels)});
        return {[frame] { return visible_size(*frame->pixels); },
                [frame, orientation = orientation_](Wanted wanted) {
                    return turn_upright(frame->source->converter.convert(*frame->pixels, wanted), orientation);
                },
                bytes_held_by(*frame->pixels), time.seconds};
    }

    /// Either figure may be too short: a packet may hold just one field, and a codec may state a clock for its rate.
    double seconds_shown(const AVFrame& frame) const {
        const double by_rate =
            context_->framerate.num > 0 ? (1 + frame.repeat_pict / 2.0) / av_q2d(context_->framerate) : 0;
        return std::max(by_rate, static_cast<double>(packet_duration_) * av_q2d(context_->pkt_timebase));
    }

    void check(int code) const {
        if (code < 0) throw demuxer_.failure(reason_for(code));
    }

    const Ffmpeg& av_ = ffmpeg();
    std::shared_ptr<Source> source_;
    Demuxer& demuxer_ = source_->demuxer;
    Complaints complaints_;
    Owned<AVCodecContext> context_;
    Orientation orientation_;
    FrameClock clock_{demuxer_.stream().time_base};
    /// That of the latest.
    std::int64_t packet_duration_ = 0;

    bool is_first_packet_ = true;
    /// A recording that joins a stream in its middle starts with packets that refer to frames which it lacks. They are
    /// no fault, unless it has no others.
    bool has_started_ = false;
    std::exception_ptr early_damage_;

    bool is_draining_ = false;
    /// What has ended the packets early.
    std::exception_ptr fault_;
};

}  // namespace

std::unique_ptr<FrameReader> open_video(InputFile file, const Container& container, int threads) {
    return std::make_unique<VideoDecoder>(std::move(file), container, threads);
}

}  // namespace tandem::haar
