#include "video/conversion.hpp"

#include "cpu/gray_rows.hpp"
#include "images/pixels.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <random>
#include <utility>

namespace tandem::haar {
namespace {

using DisplayMatrix = std::array<std::int32_t, 9>;

std::optional<Orientation> orientation_in(Bytes data) {
    DisplayMatrix matrix{};
    if (data.size() < sizeof matrix) return std::nullopt;
    std::memcpy(matrix.data(), data.data(), sizeof matrix);
    // It shows the pixel (x, y) at (a x + c y, b x + d y).
    const auto [a, b, c, d] = std::array<std::int64_t, 4>{matrix[0], matrix[1], matrix[3], matrix[4]};
    if (std::abs(b) > std::abs(a)) return Orientation{.transposes = true, .mirrors_x = c < 0, .mirrors_y = b < 0};
    return Orientation{.mirrors_x = a < 0, .mirrors_y = d < 0};
}

Bytes display_matrix_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 102)
    const AVPacketSideData* const data = ffmpeg().av_packet_side_data_get(
        stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return data != nullptr ? Bytes{data->data, data->size} : Bytes{};
#else
    std::size_t size = 0;
    const std::uint8_t* const data = ffmpeg().av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    return {data, size};
#endif
}

ImageView plane_of(const AVFrame& frame, int plane, Size size) {
    return {frame.data[plane], size.width, size.height, frame.linesize[plane], PixelFormat::gray};
}

Image directly_to_gray(const AVFrame& frame) {
    const Size size = visible_size(frame);
    const Size halved{size.width / 2, (size.height + 1) / 2};
    Image gray{size, PixelFormat::gray};
    cpu::write_gray_rows({plane_of(frame, 0, size), plane_of(frame, 1, halved), plane_of(frame, 2, halved)},
                         gray.row(0));
    return gray;
}

Owned<AVFrame> make_noise(Size size) {
    Owned<AVFrame> frame = make_frame(size, AV_PIX_FMT_YUV420P);
    std::mt19937_64 random{static_cast<std::uint64_t>(size.width)};
    const AVBufferRef& planes = *frame->buf[0];
    for (std::size_t at = 0; at < planes.size; at += sizeof(std::uint64_t)) {
        const std::uint64_t bits = random();
        std::memcpy(planes.data + at, &bits, std::min(sizeof bits, planes.size - at));
    }
    return frame;
}

}  // namespace

Size visible_size(const AVFrame& frame) {
    return checked_size(frame.width - static_cast<std::int64_t>(frame.crop_left + frame.crop_right),
                        frame.height - static_cast<std::int64_t>(frame.crop_top + frame.crop_bottom));
}

std::optional<Orientation> orientation_of(const AVFrame& frame) {
    const AVFrameSideData* const data = ffmpeg().av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
    return orientation_in(data != nullptr ? Bytes{data->data, data->size} : Bytes{});
}

std::optional<Orientation> orientation_of(const AVStream& stream) {
    return orientation_in(display_matrix_of(stream));
}

Image FrameConverter::convert(const AVFrame& frame, Wanted wanted) {
    if (wanted == Wanted::gray && has_direct_way_to_gray(frame)) return directly_to_gray(frame);
    return convert_through_bgr(frame, wanted);
}

// By way of BGR, a frame takes a third as long to convert as to decode. How FFmpeg rounds on that way depends on its
// version, the processor and the frame's size, so the direct way must first give the same for a frame of noise.
bool FrameConverter::has_direct_way_to_gray(const AVFrame& frame) {
    constexpr int least_telling_side = 64;
    const Size size{frame.width, frame.height};
    if (frame.format != AV_PIX_FMT_YUV420P || std::min(size.width, size.height) < least_telling_side) return false;
    if (frame.crop_left != 0 || frame.crop_top != 0 || visible_size(frame).width % 2 != 0) return false;

    const std::lock_guard lock{comparison_mutex_};
    if (size != compared_size_) {
        const Owned<AVFrame> noise = make_noise(size);
        const Image direct = directly_to_gray(*noise);
        const Image expected = convert_through_bgr(*noise, Wanted::gray);
        do_ways_agree_ = std::equal(direct.row(0), direct.row(size.height), expected.row(0));
        compared_size_ = size;
    }
    return do_ways_agree_;
}

Image FrameConverter::convert_through_bgr(const AVFrame& frame, Wanted wanted) {
    const Size size = visible_size(frame);
    Workspace space = take_workspace(frame);
    const AVFrame& bgr = *space.bgr;
    if (ffmpeg().sws_scale(space.scaler.get(), frame.data, frame.linesize, 0, frame.height, bgr.data, bgr.linesize) < 0)
        throw Error("FFmpeg cannot convert the frame's pixels");
    const ImageView visible{bgr.data[0] + frame.crop_top * bgr.linesize[0] + frame.crop_left * 3, size.width,
                            size.height, bgr.linesize[0], PixelFormat::bgr};
    Image image = wanted == Wanted::gray ? to_gray(visible) : to_rgb(visible);
    const std::lock_guard lock{mutex_};
    idle_.push_back(std::move(space));
    return image;
}

FrameConverter::Workspace FrameConverter::take_workspace(const AVFrame& frame) {
    Workspace space;
    if (const std::lock_guard lock{mutex_}; !idle_.empty()) {
        space = std::move(idle_.back());
        idle_.pop_back();
    }
    if (space.source_format == frame.format && space.bgr->width == frame.width && space.bgr->height == frame.height)
        return space;

    space.scaler = make_scaler({frame.width, frame.height}, static_cast<AVPixelFormat>(frame.format),
                               {frame.width, frame.height}, AV_PIX_FMT_BGR24);
    space.bgr = make_frame({frame.width, frame.height}, AV_PIX_FMT_BGR24);
    space.source_format = frame.format;
    return space;
}

}  // namespace tandem::haar
