#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

namespace tandem::haar {

/// Steps from each packet of a container to the next by its length. Where none starts, FFmpeg's demuxers for
/// MPEG-PS, MPEG-TS and ASF search on without a word.
class PacketChain {
public:
    enum class Format { program_stream, transport_stream, asf };

    /// So many bytes must come again with those that follow them.
    static constexpr std::size_t reach = 1024;

    explicit PacketChain(Format format, std::uint64_t start = 0, std::uint32_t asf_packet_bytes = 0)
        : format_(format), next_(start), asf_packet_bytes_(asf_packet_bytes) {}

    /// It does not move on with bytes that it has passed, or has not come to.
    void pass(std::uint64_t position, std::string_view bytes);

    /// Whether a break starts at or before that place. Each is given once.
    bool take_breaks_up_to(std::uint64_t position);

    /// Whether the file ends within a packet, once all its bytes have passed.
    bool is_cut(std::uint64_t end, std::string_view last_bytes) const;

private:
    void step_in_asf(std::string_view bytes);
    void step_in_program_stream(std::string_view bytes);
    void step_in_transport_stream(std::string_view bytes);

    Format format_;
    std::uint64_t next_;
    std::uint32_t asf_packet_bytes_;
    std::optional<std::uint64_t> last_packet_end_;
    std::deque<std::uint64_t> breaks_;
};

}  // namespace tandem::haar
