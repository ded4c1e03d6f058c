#pragma once

#include "images/optional_codecs.hpp"

#include <tandem/haar/image.hpp>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>

namespace tandem::haar {

/// The functions of the FFmpeg whose headers Tandem was built with.
struct Ffmpeg {
    static constexpr const char* util_file = "libavutil.so." AV_STRINGIFY(LIBAVUTIL_VERSION_MAJOR);
    /// A process has one log. It stays the program's if that uses FFmpeg itself.
    bool owns_log = !CodecLibrary::is_loaded(util_file);

    CodecLibrary util{util_file, need_for_ffmpeg};
    TANDEM_IMPORT(util, av_free);
    TANDEM_IMPORT(util, av_malloc);
    TANDEM_IMPORT(util, av_strerror);
    TANDEM_IMPORT(util, av_match_name);
    TANDEM_IMPORT(util, av_log_set_callback);
    TANDEM_IMPORT(util, av_opt_set);
    TANDEM_IMPORT(util, av_frame_alloc);
    TANDEM_IMPORT(util, av_frame_free);
    TANDEM_IMPORT(util, av_frame_get_buffer);
    TANDEM_IMPORT(util, av_frame_get_side_data);

    CodecLibrary codec{"libavcodec.so." AV_STRINGIFY(LIBAVCODEC_VERSION_MAJOR), need_for_ffmpeg};
    TANDEM_IMPORT(codec, av_packet_alloc);
    TANDEM_IMPORT(codec, av_packet_free);
    TANDEM_IMPORT(codec, av_packet_unref);
    TANDEM_IMPORT(codec, av_packet_rescale_ts);
    TANDEM_IMPORT(codec, avcodec_get_class);
    TANDEM_IMPORT(codec, avcodec_get_name);
    TANDEM_IMPORT(codec, avcodec_find_decoder);
    TANDEM_IMPORT(codec, avcodec_find_encoder_by_name);
    TANDEM_IMPORT(codec, avcodec_alloc_context3);
    TANDEM_IMPORT(codec, avcodec_free_context);
    TANDEM_IMPORT(codec, avcodec_parameters_to_context);
    TANDEM_IMPORT(codec, avcodec_parameters_from_context);
    TANDEM_IMPORT(codec, avcodec_open2);
    TANDEM_IMPORT(codec, avcodec_send_packet);
    TANDEM_IMPORT(codec, avcodec_receive_frame);
    TANDEM_IMPORT(codec, avcodec_send_frame);
    TANDEM_IMPORT(codec, avcodec_receive_packet);

    CodecLibrary format{"libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), need_for_ffmpeg};
    TANDEM_IMPORT(format, avio_alloc_context);
    TANDEM_IMPORT(format, avio_context_free);
    TANDEM_IMPORT(format, avio_seek);
    TANDEM_IMPORT(format, av_find_input_format);
    TANDEM_IMPORT(format, av_probe_input_buffer2);
    TANDEM_IMPORT(format, avformat_get_class);
    TANDEM_IMPORT(format, avformat_alloc_context);
    TANDEM_IMPORT(format, avformat_open_input);
    TANDEM_IMPORT(format, avformat_close_input);
    TANDEM_IMPORT(format, avformat_find_stream_info);
    TANDEM_IMPORT(format, avformat_index_get_entries_count);
    TANDEM_IMPORT(format, avformat_index_get_entry);
    TANDEM_IMPORT(format, av_read_frame);
    TANDEM_IMPORT(format, avformat_alloc_output_context2);
    TANDEM_IMPORT(format, avformat_free_context);
    TANDEM_IMPORT(format, avformat_new_stream);
    TANDEM_IMPORT(format, avformat_write_header);
    TANDEM_IMPORT(format, av_write_frame);
    TANDEM_IMPORT(format, av_write_trailer);
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 102)
    TANDEM_IMPORT(codec, av_packet_side_data_get);
#else
    TANDEM_IMPORT(format, av_stream_get_side_data);
#endif

    CodecLibrary scale{"libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR), need_for_ffmpeg};
    TANDEM_IMPORT(scale, sws_getContext);
    TANDEM_IMPORT(scale, sws_freeContext);
    TANDEM_IMPORT(scale, sws_scale);

    Ffmpeg();
};

/// Loads it at the first call. Throws MissingCodec.
const Ffmpeg& ffmpeg();

/// Makes the demuxer of `camera` known. Throws MissingCodec.
void load_camera_support();

/// Why a call on this thread has failed with that code: what FFmpeg has logged since `forget_logged_error`, or else
/// what the code means.
std::string reason_for(int code);
void forget_logged_error();

/// Empty if there is none since then. A demuxer says only there that it has skipped damage.
std::string logged_container_error();

/// Hears of the errors that a codec logs on any of its threads, if it is the `opaque` of that codec's context. A
/// decoder may say only there that a frame is missing.
class Complaints {
public:
    Complaints();
    ~Complaints();
    Complaints(const Complaints&) = delete;
    Complaints& operator=(const Complaints&) = delete;

    /// Whether there were any since the last call.
    bool take();
};

struct FreeFfmpegObject {
    void operator()(AVFrame* frame) const { ffmpeg().av_frame_free(&frame); }
    void operator()(AVPacket* packet) const { ffmpeg().av_packet_free(&packet); }
    void operator()(AVCodecContext* context) const { ffmpeg().avcodec_free_context(&context); }
    void operator()(SwsContext* context) const { ffmpeg().sws_freeContext(context); }
    void operator()(AVIOContext* context) const;
    void operator()(AVFormatContext* context) const;
};

template <class Object>
using Owned = std::unique_ptr<Object, FreeFfmpegObject>;

/// For what one of FFmpeg's allocating functions has returned.
template <class Object>
Owned<Object> own(Object* object) {
    if (object == nullptr) throw std::bad_alloc{};
    return Owned<Object>{object};
}

/// Lets FFmpeg read or write through callbacks, which get `owner`. Either `read` or `write` is null, and `seek` may be.
Owned<AVIOContext> make_io(void* owner, decltype(AVIOContext::read_packet) read,
                           decltype(AVIOContext::write_packet) write, decltype(AVIOContext::seek) seek);

/// With the filter that OpenCV uses. Throws Error if FFmpeg has no such conversion.
Owned<SwsContext> make_scaler(Size from_size, AVPixelFormat from, Size to_size, AVPixelFormat to);

/// With pixels that are not set, and the padding that FFmpeg's vector code runs into.
Owned<AVFrame> make_frame(Size size, AVPixelFormat format);

}  // namespace tandem::haar
