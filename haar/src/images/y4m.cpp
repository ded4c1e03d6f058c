#include "y4m.hpp"

#include "pixels.hpp"
#include "rounding.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <string_view>
#include <vector>

namespace tandem::haar {
namespace {

// ffmpeg's headers have about 80 bytes. Without a limit, a stream that has lost step could be taken for one line.
constexpr std::size_t max_line_bytes = 4096;

[[noreturn]] void refuse_y4m(const std::string& reason) {
    throw Error("cannot decode the Y4M video: " + reason);
}

/// How the planes after the luma are laid out.
struct Sampling {
    std::string_view name;
    int other_planes = 0;
    /// How many luma samples go with one of theirs.
    Size block{1, 1};
};

constexpr Sampling samplings[] = {
    {"mono", 0},        {"420jpeg", 2, {2, 2}}, {"420mpeg2", 2, {2, 2}}, {"420paldv", 2, {2, 2}},
    {"420", 2, {2, 2}}, {"411", 2, {4, 1}},     {"422", 2, {2, 1}},      {"444alpha", 3},
    {"444", 2},
};

std::optional<std::int64_t> parse_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

struct ColourSpace {
    Sampling sampling;
    int bits = 8;
};

/// A sampling's name, which a depth may follow, as in `420p10` and `mono16`.
ColourSpace parse_colour_space(std::string_view text) {
    for (const Sampling& sampling : samplings) {
        if (!text.starts_with(sampling.name)) continue;
        const std::string_view depth = text.substr(sampling.name.size());
        if (depth.empty()) return {sampling};
        const std::optional<std::int64_t> bits = parse_number(depth.substr(depth.starts_with('p') ? 1 : 0));
        if (bits >= 8 && bits <= 16) return {sampling, static_cast<int>(*bits)};
    }
    refuse_y4m("its colour space '" + std::string{text} + "' is unknown");
}

}  // namespace

Y4mReader::Y4mReader(InputFile& file) : file_(file) {
    std::optional<std::int64_t> width;
    std::optional<std::int64_t> height;
    ColourSpace colours = parse_colour_space("420");
    std::istringstream header{next_line().value_or("")};
    // The other fields, such as the frame rate, change no pixel.
    for (std::string field; header >> field;) {
        const std::string_view value = std::string_view{field}.substr(1);
        if (field[0] == 'W') width = parse_number(value);
        if (field[0] == 'H') height = parse_number(value);
        if (field[0] == 'C') colours = parse_colour_space(value);
    }
    if (!width || !height) refuse_y4m("its header lacks the width or the height");

    size_ = checked_size(*width, *height);
    bits_ = colours.bits;
    const Sampling& sampling = colours.sampling;
    other_planes_bytes_ = static_cast<std::size_t>(divide_up(size_.width, sampling.block.width)) *
                          divide_up(size_.height, sampling.block.height) * sampling.other_planes * divide_up(bits_, 8);
}

std::optional<Image> Y4mReader::next_frame() {
    const std::optional<std::string> line = next_line();
    if (!line) return std::nullopt;
    if (*line != "FRAME" && !line->starts_with("FRAME "))
        refuse_y4m("it has something else where a frame should start");
    Image frame{size_, PixelFormat::gray};
    take_luma(frame);
    if (file_.skip(other_planes_bytes_) < other_planes_bytes_) refuse_y4m("it is truncated");
    return frame;
}

std::optional<std::string> Y4mReader::next_line() {
    std::uint8_t byte = 0;
    if (file_.take({&byte, 1}) == 0) return std::nullopt;
    std::string line;
    for (; byte != '\n' && line.size() < max_line_bytes; take({&byte, 1})) line += static_cast<char>(byte);
    if (byte != '\n') refuse_y4m("it has something else where a header belongs");
    return line;
}

void Y4mReader::take(std::span<std::uint8_t> target) {
    if (file_.take(target) < target.size()) refuse_y4m("it is truncated");
}

void Y4mReader::take_luma(Image& frame) {
    if (bits_ == 8) return take({frame.row(0), frame.row(size_.height)});

    std::vector<std::uint8_t> row(2 * static_cast<std::size_t>(size_.width));
    for (int y = 0; y < size_.height; ++y) {
        take(row);
        std::uint8_t* const gray = frame.row(y);
        for (int x = 0; x < size_.width; ++x)
            gray[x] = std::min((row[2 * x] | row[2 * x + 1] << 8) >> (bits_ - 8), 255);
    }
}

}  // namespace tandem::haar
