#include "video/demuxer.hpp"

#include "images/pixels.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace tandem::haar {
namespace {

/// What cameras, recorders and converters write. None of these names another file, but for `mov`, which is not let.
constexpr const char* probed_formats =
    "asf,av1,avi,dhav,dv,flv,h264,hevc,ivf,live_flv,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,rm,vc1,wtv";

constexpr const char* damaged_packet = "a packet is damaged";

bool is_moving_picture(const AVStream& stream) {
    return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

bool is_letter(char byte) {
    return byte >= 'a' && byte <= 'z';
}

/// MPEG-2's decoder takes such a packet without a word, and gives no frame.
bool lacks_its_picture(const AVStream& stream, const AVPacket& packet) {
    constexpr std::string_view picture_start_code{"\0\0\1\0", 4};
    return stream.codecpar->codec_id == AV_CODEC_ID_MPEG2VIDEO && packet.size > 0 &&
           text_of({packet.data, static_cast<std::size_t>(packet.size)}).find(picture_start_code) ==
               std::string_view::npos;
}

void check_frame_size(const AVStream& stream) {
    // Some containers leave it to the first frame.
    if (stream.codecpar->width != 0 || stream.codecpar->height != 0)
        checked_size(stream.codecpar->width, stream.codecpar->height);
}

}  // namespace

Demuxer::Demuxer(InputFile file, const Container& container) : file_(std::move(file)), title_(container.title) {
    forget_logged_error();
    const std::optional<std::string> camera_name = file_.camera_name();
    if (camera_name) {
        load_camera_support();
    } else {
        io_ = make_io(this, read, nullptr, file_.size() ? seek : nullptr);
    }
    const AVInputFormat* const format =
        container.demuxer != nullptr ? av_.av_find_input_format(container.demuxer) : probe();
    if (format == nullptr) throw failure("this FFmpeg was built without its format");
    landmarks_ = Landmarks{format->name};
    // What the probe has read does not come by again.
    if (io_) landmarks_.pass(0, {io_->buffer, io_->buf_end});
    open(format, camera_name.value_or(""));
    if (is_format("yuv4mpegpipe")) end_byte_ = av_.avio_seek(io_.get(), 0, SEEK_CUR);

    choose_stream();
    // This reads ahead, for what only the packets tell. Bare pixels tell nothing, and a camera should not be kept
    // waiting.
    if (io_ && (stream_ == nullptr || stream_->codecpar->codec_id != AV_CODEC_ID_RAWVIDEO)) {
        // Its failure shows in what is still missing.
        forget_logged_error();
        av_.avformat_find_stream_info(context_.get(), nullptr);
        suspicion_.raise(logged_container_error());
        choose_stream();
    }
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (stream_ != nullptr) return;
    const auto is_known = [](const AVStream* stream) { return stream->codecpar->codec_id != AV_CODEC_ID_NONE; };
    const bool has_any = std::ranges::any_of(std::span{context_->streams, context_->nb_streams}, is_known);
    throw failure(has_any ? "it has no video stream" : "it is truncated or damaged before any stream");
}

int Demuxer::read(void* self, std::uint8_t* target, int count) {
    auto& demuxer = *static_cast<Demuxer*>(self);
    try {
        const std::size_t taken = demuxer.take({target, static_cast<std::size_t>(count)});
        return taken > 0 ? static_cast<int>(taken) : AVERROR_EOF;
    } catch (...) {
        demuxer.read_failure_ = std::current_exception();
        return AVERROR(EIO);
    }
}

std::size_t Demuxer::take(std::span<std::uint8_t> target) {
    const std::size_t taken = file_.take_some(target);
    landmarks_.pass(std::exchange(position_, position_ + taken), target.first(taken));
    return taken;
}

std::int64_t Demuxer::seek(void* self, std::int64_t offset, int whence) {
    auto& demuxer = *static_cast<Demuxer*>(self);
    if (whence == AVSEEK_SIZE) return static_cast<std::int64_t>(*demuxer.file_.size());
    if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    try {
        demuxer.file_.seek(demuxer.position_ = offset);
        return offset;
    } catch (...) {
        demuxer.read_failure_ = std::current_exception();
        return AVERROR(EIO);
    }
}

const AVInputFormat* Demuxer::probe() {
    const AVInputFormat* format = nullptr;
    const int score = av_.av_probe_input_buffer2(io_.get(), &format, "", nullptr, 0, 0);
    if (read_failure_) std::rethrow_exception(read_failure_);
    // A demuxer's name is a list of names too.
    const std::string names = score > AVPROBE_SCORE_RETRY ? format->name : "none";
    if (av_.av_match_name(names.substr(0, names.find(',')).c_str(), probed_formats) == 0)
        throw Error("the file is no picture or video in a known format");
    return format;
}

void Demuxer::open(const AVInputFormat* format, const std::string& name) {
    AVFormatContext* context = own(av_.avformat_alloc_context()).release();
    context->pb = io_.get();
    context->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); };
    // Each frame's own time is used, so none need be read ahead to guess a rate.
    context->fps_probe_size = 0;
    // It frees the context if it fails.
    check(av_.avformat_open_input(&context, name.c_str(), format, nullptr));
    context_.reset(context);
}

void Demuxer::choose_stream() {
    stream_ = nullptr;
    for (AVStream* stream : std::span{context_->streams, context_->nb_streams}) {
        if (!is_moving_picture(*stream)) continue;
        // An animation may start with a still picture, for viewers that cannot play it.
        if (stream_ == nullptr || (stream_->nb_frames == 1 && stream->nb_frames > 1)) stream_ = stream;
    }
    if (stream_ != nullptr) check_frame_size(*stream_);
}

const AVPacket* Demuxer::next() {
    do {
        const int code = read_packet();
        if (code < 0 && own_packets_ == 0 && is_live() && is_format("mov"))
            throw failure("its index follows its frames, so it must be given as a file and not through a pipe");
        if (io_ && io_->eof_reached != 0 && (code < 0 ? is_cut_short() : is_partial_and_last()))
            throw failure("it is truncated");
        suspicion_.raise(logged_container_error());
        if (code == AVERROR_EOF) return end();
        check(code);
        note(*packet_);
    } while (packet_->stream_index != stream_->index || packet_->size == 0);
    return packet_.get();
}

int Demuxer::read_packet() {
    forget_logged_error();
    if (ahead_) {
        packet_ = std::move(ahead_);
        return 0;
    }
    av_.av_packet_unref(packet_.get());
    const int code = av_.av_read_frame(context_.get(), packet_.get());
    if (read_failure_) std::rethrow_exception(read_failure_);
    return code;
}

/// Once the file has been read to its end. FFmpeg may still hold many packets then.
bool Demuxer::is_partial_and_last() {
    // The demuxers for ASF and NUT do not mark a packet of which they have only a part. NUT's leaves room for the rest.
    const bool has_room =
        packet_->buf != nullptr && std::cmp_greater(packet_->buf->size, packet_->size + AV_INPUT_BUFFER_PADDING_SIZE);
    const bool is_unmarked = (is_format("asf") && landmarks_.lacks_its_end()) ||
                             (is_format("nut") && has_room && packet_->pos + packet_->size >= io_->pos);
    if ((packet_->flags & AV_PKT_FLAG_CORRUPT) == 0 && !is_unmarked) return false;
    ahead_ = own(av_.av_packet_alloc());
    return av_.av_read_frame(context_.get(), ahead_.get()) < 0;
}

const AVPacket* Demuxer::end() {
    // Transport streams that were joined may number their streams differently.
    if (is_format("mpegts") && other_video_byte_ > last_own_byte_)
        throw failure("another video stream follows its first, and is not read");
    if (landmarks_.is_watching()) check_the_rest();
    // No later time can show whether these are padding, but a file that is padded has had others.
    if (landmarks_.take_last_breaks() && (is_format("asf") || !has_had_breaks_)) suspicion_.raise(damaged_packet);
    if (states_more_frames()) suspicion_.raise("its index lists more");
    suspicion_.settle();
    return nullptr;
}

/// Reads what follows the last packet.
void Demuxer::check_the_rest() {
    if (file_.size()) file_.seek(position_ = end_byte_);
    // Sound fragments are followed at most by an index, which is a box with a type of four letters.
    const std::string next_box{text_of(file_.start(8)).substr(0, 8)};
    const bool stops_early =
        landmarks_.is_fragmented() && file_.size() && next_box.size() == 8 &&
        (next_box.ends_with("moof") || !std::all_of(next_box.begin() + 4, next_box.end(), is_letter));
    for (std::vector<std::uint8_t> scrap(1 << 16); !landmarks_.has_second_header() && take(scrap) > 0;) continue;
    if (landmarks_.has_second_header()) throw failure("another file is joined to its end, and is not read in full");
    if (landmarks_.lacks_its_end()) throw failure("it is truncated");
    if (stops_early) throw failure("it is damaged, and the rest cannot be read");
}

std::int64_t Demuxer::frames_in_index() const {
    std::int64_t frames = 0;
    for (int entry = av_.avformat_index_get_entries_count(stream_); entry-- > 0;)
        frames += av_.avformat_index_get_entry(stream_, entry)->size > 0 ? 1 : 0;
    return frames;
}

/// At the end of the file. These demuxers may pass over damage without a word.
bool Demuxer::states_more_frames() const {
    if (is_format("avi")) return own_packets_ < frames_in_index();
    if (context_->duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return false;
    // Its times count frames.
    if (is_format("mxf")) return own_packets_ < stream_->duration;
    // Its first stream has the time of the index's last entry for a duration.
    const AVStream& first = *context_->streams[0];
    return is_format("wtv") && static_cast<double>(first.duration) * av_q2d(first.time_base) > end_seconds_;
}

void Demuxer::note_frame(double frames_late, bool is_damaged) {
    // Here a frame is known only by its own start code, without which it passes for a part of the one before.
    if (is_damaged && (is_format("mpeg") || is_format("wtv"))) suspicion_.hint("a frame is damaged");
    suspicion_.pass_frame(frames_late);
}

void Demuxer::note_own(const AVPacket& packet) {
    const std::int64_t stamp = packet.dts != AV_NOPTS_VALUE ? packet.dts : last_own_stamp_;
    if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) suspicion_.raise(damaged_packet);
    if (is_format("mxf") && lacks_its_picture(*stream_, packet)) suspicion_.raise(damaged_packet);
    if (packet.pos >= 0 && landmarks_.take_breaks_up_to(packet.pos)) {
        if (is_format("asf")) {
            suspicion_.raise(damaged_packet);
        } else {
            // An MPEG stream may have padding or a recorder's own data between its packets.
            suspicion_.hint(damaged_packet);
            has_had_breaks_ = true;
        }
    }
    // The time goes back where two recordings were joined, but in these formats after damage that passed for a frame.
    const bool may_be_joined = !is_format("asf") && !is_format("nut") && !is_format("wtv");
    if (own_packets_ > 0 && stamp < last_own_stamp_ && may_be_joined) suspicion_.drop();
    suspicion_.pass_packet();
    ++own_packets_;
    last_own_byte_ = std::max(last_own_byte_, packet.pos);
    last_own_stamp_ = stamp;
}

void Demuxer::note(const AVPacket& packet) {
    if (packet.stream_index == stream_->index) {
        note_own(packet);
    } else if (!other_video_byte_ && is_moving_picture(*context_->streams[packet.stream_index])) {
        other_video_byte_ = packet.pos;
    }
    if (packet.pos >= 0) end_byte_ = std::max(end_byte_, packet.pos + packet.size);
    if (packet.pts == AV_NOPTS_VALUE) return;
    const double unit_seconds = av_q2d(context_->streams[packet.stream_index]->time_base);
    const double end_seconds = (static_cast<double>(packet.pts) + static_cast<double>(packet.duration)) * unit_seconds;
    if (packet.duration == 0) longest_step_seconds_ = std::max(longest_step_seconds_, end_seconds - end_seconds_);
    end_seconds_ = std::max(end_seconds_, end_seconds);
}

/// At the end of the file. Most demuxers take a cut for a proper end, and what gives it away differs.
bool Demuxer::is_cut_short() const {
    if (is_format("yuv4mpegpipe")) return io_->pos > end_byte_;
    if (is_format("mpeg") || is_format("mpegts")) return landmarks_.lacks_its_end();
    if (is_format("gif")) return own_packets_ < stream_->nb_frames;
    if (is_format("avi")) {
        // Its stamps count frames. One that was written to a pipe claims 2^30 of them.
        constexpr int slack_frames = 3;
        return last_own_stamp_ + slack_frames < stream_->nb_frames && stream_->nb_frames < 1 << 30;
    }
    if (is_format("matroska") || is_format("flv")) {
        // For sound that is padded, and times that are rounded.
        constexpr double slack_seconds = 0.09;
        if (context_->duration == AV_NOPTS_VALUE || context_->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
            return false;
        return static_cast<double>(context_->duration) / AV_TIME_BASE >
               end_seconds_ + longest_step_seconds_ + slack_seconds;
    }
    if (!is_format("mov")) return false;
    const AVIndexEntry* const last =
        av_.avformat_index_get_entry(stream_, av_.avformat_index_get_entries_count(stream_) - 1);
    return last != nullptr && last->pos + last->size > end_byte_;
}

bool Demuxer::is_format(const char* name) const {
    return av_.av_match_name(name, context_->iformat->name) != 0;
}

void Demuxer::check(int code) const {
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (code == AVERROR_EOF) throw failure("it is truncated");
    if (code >= 0) return;
    throw failure(code == AVERROR_INVALIDDATA ? "it is truncated or damaged (" + reason_for(code) + ")"
                                              : reason_for(code));
}

Error Demuxer::failure(const std::string& reason) const {
    return Error{"cannot decode the " + std::string{title_} + ": " + reason};
}

}  // namespace tandem::haar
