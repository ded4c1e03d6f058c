#include "picture_reader.hpp"

#include "formats.hpp"
#include "photo_parts.hpp"

#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string_view>
#include <utility>

namespace tandem::haar {
namespace {

// Random data holds a JPEG's signature once in 16 MB. Each costs a walk over what follows it.
constexpr int max_false_starts = 200;

// An MP4 film is a row of boxes, each with its length and then its type.
constexpr std::size_t box_header_bytes = 8;

std::string_view box_type(Bytes start) {
    return start.size() < box_header_bytes ? "" : text_of(start.subspan(4, 4));
}

bool is_box(Bytes start) {
    const std::string_view type = box_type(start);
    return !type.empty() && std::ranges::all_of(type, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

std::uint64_t big_endian(Bytes bytes) {
    std::uint64_t value = 0;
    for (const std::uint8_t byte : bytes) value = value << 8 | byte;
    return value;
}

bool is_padding(Bytes start) {
    if (start[0] == 0xff) return start.size() < 2 || start[1] != 0xd8;
    return start[0] == 0 || start[0] == ' ' || (start[0] >= '\t' && start[0] <= '\r');
}

bool has_header(const Decoder& decoder, InputFile& file) {
    try {
        const std::size_t length = decoder.length(file);
        const Bytes held = file.start(length);
        decoder.measure(held.first(std::min(length, held.size())));
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

void skip_opening_boundary(InputFile& file) {
    constexpr std::size_t most_bytes = 1024;
    const std::string_view start = text_of(file.start(signature_bytes));
    if (!start.starts_with("--") && !start.starts_with("\r\n--")) return;
    const std::size_t last_line_end = text_of(file.start(most_bytes)).substr(0, most_bytes).find("\n\xff\xd8\xff");
    if (last_line_end != std::string_view::npos) file.skip(last_line_end + 1);
}

std::optional<Container> find_container(InputFile& file) {
    // Before any read, which would start a camera in another mode.
    if (file.camera_name()) return camera;
    skip_opening_boundary(file);
    return container_for(file.start(signature_bytes));
}

std::optional<Frame> PictureReader::next() {
    if (std::optional<Frame> frame = frames_ ? frames_->next() : std::nullopt) return frame;
    std::optional<StoredPicture> picture = last_.bytes ? take_follower() : take();
    if (!picture) return std::nullopt;
    last_ = std::move(*picture);
    const bool follows_animation = frames_ != nullptr;
    frames_ = last_.decoder->open != nullptr ? last_.decoder->open(last_.bytes) : nullptr;
    // ImageMagick 6 writes an animated WebP's first frame once more behind it.
    if (!frames_ && follows_animation && last_.decoder->open == open_webp) return next();
    if (!frames_) {
        return Frame{[stored = last_] { return stored.decoder->measure(*stored.bytes); },
                     [stored = last_](Wanted) { return stored.decoder->decode(*stored.bytes); },
                     std::ssize(*last_.bytes), std::nullopt,
                     last_.decoder->decode == decode_jpeg ? last_.bytes : nullptr};
    }
    if (std::optional<Frame> frame = frames_->next()) return frame;
    throw Error("cannot decode the picture: it ends before its first frame");
}

PictureReader::StoredPicture PictureReader::take() {
    const Decoder& decoder = decoder_for(file_.start(signature_bytes));
    return {&decoder, std::make_shared<const std::vector<std::uint8_t>>(file_.take(decoder.length(file_)))};
}

std::optional<PictureReader::StoredPicture> PictureReader::take_follower() {
    skipped_bytes_ = 0;
    is_in_other_data_ = false;
    std::optional<PhotoParts> parts;
    for (int false_starts = 0; skip_to_picture();) {
        if (is_in_other_data_ && !has_header(*last_.decoder, file_)) {
            if (++false_starts > max_false_starts)
                throw Error("the data after the picture is full of damaged pictures");
            skip(1);
            continue;
        }
        StoredPicture picture = take();
        if (!parts) parts.emplace(*last_.bytes);
        if (!parts->claim(*picture.bytes, std::exchange(is_in_other_data_, false))) return picture;
    }
    return std::nullopt;
}

/// False at the end of the file. After other data, such as the boundaries in a network camera's stream, only the last
/// picture's format counts.
bool PictureReader::skip_to_picture() {
    const std::uint8_t first_byte = last_.bytes->front();
    for (Bytes held; !(held = file_.start(signature_bytes)).empty();) {
        // A signature that starts any later may not have arrived in full.
        const std::size_t places = held.size() - std::min(held.size(), signature_bytes) + 1;
        std::size_t place = 0;
        bool is_found = false;
        for (; place < places && box_type(held.subspan(place)) != "ftyp"; ++place) {
            const Bytes rest = held.subspan(place);
            if (is_in_other_data_) {
                is_found = rest[0] == first_byte && is_read_by(*last_.decoder, rest);
            } else if (!is_padding(rest)) {
                is_found = is_picture(rest);
                is_in_other_data_ = !is_found;
            }
            if (is_found) break;
        }
        skip(place);
        if (is_found) return true;
        if (place < places) skip_film();
    }
    return false;
}

/// That of a motion photo, whose frames or cover may be JPEGs.
void PictureReader::skip_film() {
    for (Bytes held; is_box(held = file_.start(2 * box_header_bytes));) {
        // A length of 1 stands for one of 64 bits after the type, and 0 for the rest of the file.
        std::uint64_t length = big_endian(held.first(4));
        if (length == 1 && held.size() >= 2 * box_header_bytes) length = big_endian(held.subspan(box_header_bytes, 8));
        if (length == 0) length = max_file_bytes;
        skip(std::clamp<std::uint64_t>(length, box_header_bytes, max_file_bytes));
    }
}

void PictureReader::skip(std::uint64_t count) {
    // Or else an endless stream without pictures would never be refused.
    if (skipped_bytes_ > max_file_bytes) refuse_long_file();
    skipped_bytes_ += file_.skip(count);
}

}  // namespace tandem::haar
