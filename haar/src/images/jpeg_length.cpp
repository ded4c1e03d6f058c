// libjpeg finds the end of a picture only by decoding it, which would keep a stream's frames from running in parallel.
#include "codecs.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::haar {
namespace {

constexpr int marker_prefix = 0xff;
constexpr int start_of_image = 0xd8;
constexpr int end_of_image = 0xd9;
constexpr int start_of_scan = 0xda;

/// The others are restart markers, and what stands for a data byte of 0xff.
bool has_segment(int code) {
    return code >= 0xc0 && (code < 0xd0 || code > end_of_image);
}

/// For a picture without an end marker. Zeros that fill up a camera's buffer would be decoded as its missing rows.
std::size_t length_without_padding(Bytes picture) {
    constexpr std::size_t least_padding_bytes = 64;
    std::size_t length = picture.size();
    while (picture[length - 1] == 0) --length;
    if (picture.size() - length < least_padding_bytes) return picture.size();
    return picture[length - 1] == marker_prefix ? length + 1 : length;
}

}  // namespace

std::size_t length_of_jpeg(InputFile& file) {
    bool has_scan = false;
    for (std::size_t position = 2;;) {
        Bytes held = file.start(position + 2);
        if (held.size() < position + 2) return length_without_padding(held);
        if (held[position] != marker_prefix) {
            const void* const prefix = std::memchr(&held[position], marker_prefix, held.size() - position);
            position = prefix != nullptr ? static_cast<const std::uint8_t*>(prefix) - held.data() : held.size();
            continue;
        }
        const int code = held[position + 1];
        if (code == end_of_image) return position + 2;
        if (code == start_of_image) return length_without_padding(held.first(position));
        if (code == marker_prefix || !has_segment(code)) {
            ++position;
            continue;
        }

        // A segment is passed over whole, and with it any thumbnail that it holds.
        held = file.start(position + 4);
        const int stated_bytes = held.size() < position + 4 ? 2 : held[position + 2] << 8 | held[position + 3];
        const std::size_t end = position + 2 + std::max(stated_bytes, 2);
        // Half a segment would fail the decoder, which can do with the scans before it.
        if (file.start(end).size() < end) return has_scan ? position : end;
        has_scan |= code == start_of_scan;
        position = end;
    }
}

}  // namespace tandem::haar
