#include "video/landmarks.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <cstring>

namespace tandem::haar {
namespace {

using namespace std::string_view_literals;

// In ASF's File Properties Object.
constexpr std::size_t asf_size_offset = 40;
constexpr std::size_t asf_flags_offset = 88;
constexpr int asf_is_broadcast = 1;

// In the header of an Ogg page.
constexpr std::size_t ogg_flags_offset = 5;
constexpr int ogg_ends_stream = 4;

constexpr std::size_t longest_reach = asf_flags_offset + 1;

}  // namespace

const Landmarks::Mark Landmarks::marks[] = {
    {"mov", "moov\0\0\0\x6cmvhd"sv, Kind::header},
    {"mov", "moov\0\0\0\x78mvhd"sv, Kind::header},
    {"mov", "\0\0\0\x10mfhd"sv, Kind::fragment},
    {"flv", "FLV\1\1\0\0\0\x09"sv, Kind::header},
    {"flv", "FLV\1\5\0\0\0\x09"sv, Kind::header},
    {"asf", "\x30\x26\xb2\x75\x8e\x66\xcf\x11"sv, Kind::header},
    {"asf", "\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"sv, Kind::size, asf_flags_offset + 1},
    {"wtv", "\xb7\xd8\x00\x20\x37\x49\xda\x11"sv, Kind::header},
    {"ogg", "OggS\0"sv, Kind::page, ogg_flags_offset + 1},
};

bool Landmarks::is_watching() const {
    return std::ranges::any_of(marks, [&](const Mark& mark) { return wants(mark); });
}

void Landmarks::pass(std::uint64_t position, Bytes bytes) {
    if (!is_watching()) return;
    recent_.erase(0, recent_.size() - (position == recent_end_ ? std::min(recent_.size(), longest_reach) : 0));
    recent_ += text_of(bytes);
    recent_end_ = position + bytes.size();
    end_ = std::max(end_, recent_end_);
    for (const Mark& mark : marks) {
        for (std::string_view rest = recent_; wants(mark);) {
            const void* const found = memmem(rest.data(), rest.size(), mark.bytes.data(), mark.bytes.size());
            if (found == nullptr) break;
            rest.remove_prefix(static_cast<const char*>(found) - rest.data());
            if (rest.size() >= mark.reach) note(mark.kind, recent_end_ - rest.size(), rest);
            rest.remove_prefix(1);
        }
    }
}

void Landmarks::note(Kind kind, std::uint64_t position, std::string_view bytes) {
    if (kind == Kind::header) {
        has_second_header_ |= header_.value_or(position) != position;
        header_ = position;
    } else if (kind == Kind::fragment) {
        is_fragmented_ = true;
    } else if (kind == Kind::size) {
        if ((bytes[asf_flags_offset] & asf_is_broadcast) == 0)
            stated_bytes_ =
                boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(&bytes[asf_size_offset]));
    } else if (position >= last_page_) {
        last_page_ = position;
        is_stream_open_ = (bytes[ogg_flags_offset] & ogg_ends_stream) == 0;
    }
}

}  // namespace tandem::haar
