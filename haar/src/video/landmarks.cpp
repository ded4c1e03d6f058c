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
constexpr std::size_t asf_least_packet_offset = 92;
constexpr std::size_t asf_largest_packet_offset = 96;

// In its Data Object.
constexpr std::size_t asf_data_size_offset = 16;
constexpr std::size_t asf_first_packet_offset = 50;

// In the header of an Ogg page.
constexpr std::size_t ogg_flags_offset = 5;
constexpr int ogg_ends_stream = 4;

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
    return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(
        reinterpret_cast<const unsigned char*>(&bytes[offset]));
}

}  // namespace

const Landmarks::Mark Landmarks::marks[] = {
    {"mov", "moov\0\0\0\x6cmvhd"sv, Kind::header},
    {"mov", "moov\0\0\0\x78mvhd"sv, Kind::header},
    {"mov", "\0\0\0\x10mfhd"sv, Kind::fragment},
    {"flv", "FLV\1\1\0\0\0\x09"sv, Kind::header},
    {"flv", "FLV\1\5\0\0\0\x09"sv, Kind::header},
    {"asf", "\x30\x26\xb2\x75\x8e\x66\xcf\x11"sv, Kind::header},
    {"asf", "\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"sv, Kind::size, asf_largest_packet_offset + 4},
    {"asf", "\x36\x26\xb2\x75\x8e\x66\xcf\x11"sv, Kind::data, asf_first_packet_offset + 1},
    {"wtv", "\xb7\xd8\x00\x20\x37\x49\xda\x11"sv, Kind::header},
    {"nut", "nut/multimedia container\0NM"sv, Kind::header},
    {"ogg", "OggS\0"sv, Kind::page, ogg_flags_offset + 1},
};

Landmarks::Landmarks(std::string_view demuxer) : demuxer_(demuxer.substr(0, demuxer.find(','))) {
    if (demuxer_ == "mpeg") chain_.emplace(PacketChain::Format::program_stream);
    if (demuxer_ == "mpegts") chain_.emplace(PacketChain::Format::transport_stream);
}

bool Landmarks::is_watching() const {
    return std::ranges::any_of(marks, [&](const Mark& mark) { return wants(mark); });
}

void Landmarks::pass(std::uint64_t position, Bytes bytes) {
    if (!is_watching() && !chain_) return;
    recent_.erase(0, recent_.size() - (position == recent_end_ ? std::min(recent_.size(), PacketChain::reach) : 0));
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
    if (chain_) chain_->pass(recent_end_ - recent_.size(), recent_);
}

bool Landmarks::lacks_its_end() const {
    if (stated_bytes_ > 0) return end_ < stated_bytes_;
    return is_stream_open_ || (chain_ && recent_end_ == end_ && chain_->is_cut(end_, recent_));
}

void Landmarks::note(Kind kind, std::uint64_t position, std::string_view bytes) {
    if (kind == Kind::header) {
        has_second_header_ |= header_.value_or(position) != position;
        header_ = position;
    } else if (kind == Kind::fragment) {
        is_fragmented_ = true;
    } else if (kind == Kind::size) {
        if ((bytes[asf_flags_offset] & asf_is_broadcast) == 0)
            stated_bytes_ = number_at<std::uint64_t>(bytes, asf_size_offset);
        const auto largest = number_at<std::uint32_t>(bytes, asf_largest_packet_offset);
        if (largest == number_at<std::uint32_t>(bytes, asf_least_packet_offset)) packet_bytes_ = largest;
    } else if (kind == Kind::data) {
        // Packets need not have the error correction data that they are known by.
        if (chain_ || packet_bytes_ == 0 || bytes[asf_first_packet_offset] != '\x82') return;
        chain_.emplace(PacketChain::Format::asf, position + asf_first_packet_offset, packet_bytes_);
        if (stated_bytes_ > 0) data_end_ = position + number_at<std::uint64_t>(bytes, asf_data_size_offset);
    } else if (position >= last_page_) {
        last_page_ = position;
        is_stream_open_ = (bytes[ogg_flags_offset] & ogg_ends_stream) == 0;
    }
}

}  // namespace tandem::haar
