#include "video/ffmpeg.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

namespace tandem::haar {
namespace {

using Message = std::array<char, 256>;

// Of several errors, the first says the most.
thread_local Message logged_error{};
/// Those of a container, and not of the streams in it.
thread_local Message container_error{};

/// By the address of each Complaints, since the program's own codecs log here too, whose `opaque` may be anything.
struct Listeners {
    std::mutex mutex;
    std::map<const void*, bool> has_heard;
};

/// It is never destroyed, since a static object may hold a decoder.
Listeners& listeners() {
    static auto& all = *new Listeners;
    return all;
}

bool is_of_class(const void* source, const AVClass* kind) {
    return source != nullptr && *static_cast<const AVClass* const*>(source) == kind;
}

void note_complaint(const void* source) {
    if (!is_of_class(source, ffmpeg().avcodec_get_class())) return;
    const auto& codec = *static_cast<const AVCodecContext*>(source);
    auto& [mutex, has_heard] = listeners();
    const std::lock_guard lock{mutex};
    if (const auto entry = has_heard.find(codec.opaque); entry != has_heard.end()) entry->second = true;
}

/// How the demuxers for NUT, WTV, MXF and ASF start to say, below the level of an error, that they skip data.
constexpr std::string_view notes_of_loss[] = {"syncing from", "encountered broken chunk", "edit unit sync lost",
                                              "freeing incomplete packet"};

void keep_first_error(void* source, int level, const char* format, std::va_list arguments) {
    const auto is_start = [&](std::string_view note) { return std::string_view{format}.starts_with(note); };
    // H.264's decoder makes up for a missing frame, and says so only to those who debug it.
    if (level <= AV_LOG_ERROR || is_start("Frame num gap")) note_complaint(source);
    if (level > AV_LOG_ERROR) {
        if (container_error[0] == '\0' && std::ranges::any_of(notes_of_loss, is_start))
            container_error = {"a packet is damaged"};
        return;
    }
    Message message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    if (logged_error[0] == '\0') logged_error = message;
    if (is_of_class(source, ffmpeg().avformat_get_class()) && container_error[0] == '\0') container_error = message;
}

std::string first_line_of(const Message& message) {
    const std::string_view text = message.data();
    const std::string_view line = text.substr(0, text.find('\n'));
    return std::string{line.substr(0, line.find_last_not_of(". ") + 1)};
}

}  // namespace

Ffmpeg::Ffmpeg() {
    if (owns_log) av_log_set_callback(keep_first_error);
}

const Ffmpeg& ffmpeg() {
    static const Ffmpeg loaded;
    return loaded;
}

void load_camera_support() {
    // It has always had the major version of libavformat. Its headers would bring most of a desktop with them.
    const CodecLibrary devices{"libavdevice.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
                               "a camera needs FFmpeg's libavdevice"};
    reinterpret_cast<void (*)()>(devices.find("avdevice_register_all"))();
}

void forget_logged_error() {
    logged_error[0] = container_error[0] = '\0';
}

std::string logged_container_error() {
    return first_line_of(container_error);
}

Complaints::Complaints() {
    const std::lock_guard lock{listeners().mutex};
    listeners().has_heard.emplace(this, false);
}

Complaints::~Complaints() {
    const std::lock_guard lock{listeners().mutex};
    listeners().has_heard.erase(this);
}

bool Complaints::take() {
    const std::lock_guard lock{listeners().mutex};
    return std::exchange(listeners().has_heard.at(this), false);
}

std::string reason_for(int code) {
    if (code == AVERROR(ENOMEM)) throw std::bad_alloc{};
    if (logged_error[0] == '\0') ffmpeg().av_strerror(code, logged_error.data(), logged_error.size());
    return first_line_of(logged_error);
}

void FreeFfmpegObject::operator()(AVIOContext* context) const {
    // FFmpeg may have replaced the buffer that it was given.
    ffmpeg().av_free(context->buffer);
    ffmpeg().avio_context_free(&context);
}

void FreeFfmpegObject::operator()(AVFormatContext* context) const {
    if (context->iformat != nullptr) {
        ffmpeg().avformat_close_input(&context);
    } else {
        ffmpeg().avformat_free_context(context);
    }
}

Owned<AVIOContext> make_io(void* owner, decltype(AVIOContext::read_packet) read,
                           decltype(AVIOContext::write_packet) write, decltype(AVIOContext::seek) seek) {
    constexpr int buffer_bytes = 1 << 16;
    auto* const buffer = static_cast<std::uint8_t*>(ffmpeg().av_malloc(buffer_bytes));
    if (buffer == nullptr) throw std::bad_alloc{};
    AVIOContext* const io =
        ffmpeg().avio_alloc_context(buffer, buffer_bytes, write != nullptr ? 1 : 0, owner, read, write, seek);
    if (io == nullptr) ffmpeg().av_free(buffer);
    return own(io);
}

Owned<SwsContext> make_scaler(Size from_size, AVPixelFormat from, Size to_size, AVPixelFormat to) {
    forget_logged_error();
    Owned<SwsContext> scaler{ffmpeg().sws_getContext(from_size.width, from_size.height, from, to_size.width,
                                                     to_size.height, to, SWS_BICUBIC, nullptr, nullptr, nullptr)};
    if (!scaler) throw Error("FFmpeg cannot convert the frame's pixels: " + reason_for(AVERROR(EINVAL)));
    return scaler;
}

Owned<AVFrame> make_frame(Size size, AVPixelFormat format) {
    Owned<AVFrame> frame = own(ffmpeg().av_frame_alloc());
    frame->width = size.width;
    frame->height = size.height;
    frame->format = format;
    if (ffmpeg().av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc{};
    return frame;
}

}  // namespace tandem::haar
