#pragma once

#include "images/codecs.hpp"
#include "video/packet_chain.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tandem::haar {

/// Watches a video's bytes go by for what FFmpeg does not tell: that another file follows, or that a part is missing.
/// Each mark is long enough not to turn up in frames by chance.
class Landmarks {
public:
    /// Takes the name of FFmpeg's demuxer.
    explicit Landmarks(std::string_view demuxer = {});

    /// Whether bytes that the demuxer has left unread could show anything.
    bool is_watching() const;

    /// Any bytes may come again, after a seek.
    void pass(std::uint64_t position, Bytes bytes);

    bool has_second_header() const { return has_second_header_; }
    bool is_fragmented() const { return is_fragmented_; }
    /// Once all bytes have passed.
    bool lacks_its_end() const;

    /// Whether a packet is missing at or before that place. Each such place is given once.
    bool take_breaks_up_to(std::uint64_t position) { return chain_ && chain_->take_breaks_up_to(position); }
    /// The same for all of the file. ASF's index is no break, so there it is all the data that the file states.
    bool take_last_breaks() { return take_breaks_up_to(demuxer_ != "asf" ? end_ : std::max(data_end_, 1UL) - 1); }

private:
    enum class Kind { header, fragment, size, data, page };
    struct Mark {
        std::string_view demuxer;
        std::string_view bytes;
        Kind kind;
        /// From its start to the end of what is read there.
        std::size_t reach = bytes.size();
    };
    static const Mark marks[];

    bool wants(const Mark& mark) const { return mark.demuxer == demuxer_; }
    void note(Kind kind, std::uint64_t position, std::string_view bytes);

    std::string demuxer_;
    /// The last bytes, in which a mark may have begun, and where they end.
    std::string recent_;
    std::uint64_t recent_end_ = 0;
    std::uint64_t end_ = 0;

    std::optional<std::uint64_t> header_;
    bool has_second_header_ = false;
    bool is_fragmented_ = false;
    std::uint64_t stated_bytes_ = 0;
    std::uint64_t last_page_ = 0;
    bool is_stream_open_ = false;

    std::uint32_t packet_bytes_ = 0;
    std::uint64_t data_end_ = 0;
    std::optional<PacketChain> chain_;
};

}  // namespace tandem::haar
