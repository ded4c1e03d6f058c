#include "video/packet_chain.hpp"

namespace tandem::haar {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view start_code_prefix = "\0\0\1"sv;
constexpr std::size_t ps_header_bytes = 6;

constexpr std::size_t ts_packet_bytes = 188;
/// A packet may have a time before it, or a checksum after it.
constexpr std::size_t ts_steps[] = {ts_packet_bytes, ts_packet_bytes + 4, ts_packet_bytes + 16};
/// So many sync bytes at equal distances are no chance.
constexpr std::size_t ts_packets_in_step = 5;

bool has_sync_bytes(std::string_view bytes, std::size_t step) {
    for (std::size_t place = 0; place < ts_packets_in_step * step; place += step)
        if (place >= bytes.size() || bytes[place] != 0x47) return false;
    return true;
}

/// By the sync bytes and not by the file's size, since a recording may start anywhere and may be padded.
bool ends_within_transport_packet(std::string_view bytes) {
    bool is_cut = false;
    for (const std::size_t step : ts_steps) {
        for (std::size_t last_bytes = 1; last_bytes <= step; ++last_bytes) {
            const std::size_t length = (ts_packets_in_step - 1) * step + last_bytes;
            if (length > bytes.size() || !has_sync_bytes(bytes.substr(bytes.size() - length), step)) continue;
            if (last_bytes >= ts_packet_bytes) return false;
            is_cut = true;
        }
    }
    return is_cut;
}

}  // namespace

void PacketChain::pass(std::uint64_t position, std::string_view bytes) {
    const std::size_t needed = format_ == Format::transport_stream ? reach : ps_header_bytes;
    while (next_ >= position && next_ + needed <= position + bytes.size()) {
        const std::string_view rest = bytes.substr(next_ - position);
        switch (format_) {
            case Format::program_stream: step_in_program_stream(rest); break;
            case Format::transport_stream: step_in_transport_stream(rest); break;
            case Format::asf: step_in_asf(rest); break;
        }
    }
}

bool PacketChain::is_cut(std::uint64_t end, std::string_view last_bytes) const {
    if (format_ == Format::transport_stream) return ends_within_transport_packet(last_bytes);
    if (last_packet_end_ > end) return true;
    if (format_ == Format::asf || end - next_ > last_bytes.size()) return false;
    // What is too short for a header.
    const std::string_view rest = last_bytes.substr(last_bytes.size() - (end - next_));
    constexpr std::string_view end_code = "\0\0\1\xb9"sv;
    return rest.starts_with(start_code_prefix) && !rest.starts_with(end_code);
}

void PacketChain::step_in_asf(std::string_view bytes) {
    if (bytes.starts_with("\x82\0\0"sv)) {
        last_packet_end_ = next_ + asf_packet_bytes_;
    } else if (last_packet_end_ == next_) {
        breaks_.push_back(next_);
    }
    next_ += asf_packet_bytes_;
}

void PacketChain::step_in_program_stream(std::string_view bytes) {
    constexpr int pack_code = 0xba;
    constexpr std::size_t least_pack_bytes = 12;
    // Stuffing, an end code, or what lies between the sectors of a Video CD.
    constexpr std::uint64_t longest_filler = 64;
    const auto byte = [&](int index) { return static_cast<unsigned char>(bytes[index]); };
    const std::uint64_t skipped = next_ - last_packet_end_.value_or(next_);
    const bool is_in_step = last_packet_end_ && skipped <= longest_filler;
    if (!bytes.starts_with(start_code_prefix) || byte(3) < pack_code || (byte(3) > pack_code && !is_in_step)) {
        ++next_;
        return;
    }
    // A Video CD keeps its rate with empty sectors, and has 20 zeros after each packet of sound.
    const bool is_empty_sectors = skipped % 2324 == 0 || skipped % 2324 == 20;
    if (skipped > longest_filler && !is_empty_sectors) breaks_.push_back(next_ - skipped);
    next_ += byte(3) == pack_code ? least_pack_bytes : ps_header_bytes + (byte(4) << 8 | byte(5));
    last_packet_end_ = next_;
}

void PacketChain::step_in_transport_stream(std::string_view bytes) {
    for (const std::size_t step : ts_steps) {
        if (!has_sync_bytes(bytes, step)) continue;
        if (last_packet_end_ && *last_packet_end_ != next_) breaks_.push_back(*last_packet_end_);
        last_packet_end_ = next_ += step;
        return;
    }
    ++next_;
}

bool PacketChain::take_breaks_up_to(std::uint64_t position) {
    const std::size_t count = breaks_.size();
    while (!breaks_.empty() && breaks_.front() <= position) breaks_.pop_front();
    return breaks_.size() < count;
}

}  // namespace tandem::haar
