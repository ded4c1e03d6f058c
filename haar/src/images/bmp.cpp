// No small library reads all the BMPs that OpenCV does: stb_image refuses those with run-length coding.
#include "codecs.hpp"
#include "pixels.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <utility>

namespace tandem::haar {
namespace {

[[noreturn]] void refuse_bmp(const std::string& reason) {
    throw Error("cannot decode the BMP: " + reason);
}

Bytes part_of(Bytes file, std::size_t offset, std::size_t count) {
    if (offset + count > file.size()) refuse_bmp("it is truncated");
    return file.subspan(offset, count);
}

std::uint32_t little_endian(Bytes bytes) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) value |= std::uint32_t{bytes[i]} << 8 * i;
    return value;
}

using Rgb = std::array<std::uint8_t, 3>;

/// By their numbers in the file.
enum class Coding : std::uint32_t { plain = 0, runs_of_8_bits = 1, runs_of_4_bits = 2, masks = 3, masks_and_alpha = 6 };

struct BmpHeader {
    Size size;
    bool is_top_down = false;
    int bits = 0;
    Coding coding = Coding::plain;
    std::size_t pixels_offset = 0;
    /// For up to 8 bits. Entries that the file lacks are black.
    std::array<Rgb, 256> palette{};
    /// For more bits: where a pixel keeps its red, green and blue.
    std::array<std::uint32_t, 3> masks{0xff0000, 0xff00, 0xff};

    std::size_t row_bytes() const { return (static_cast<std::size_t>(size.width) * bits + 7) / 8; }
    std::size_t stride_bytes() const { return (row_bytes() + 3) / 4 * 4; }

    bool has_palette() const { return bits <= 8; }
    bool has_masks() const { return coding == Coding::masks || coding == Coding::masks_and_alpha; }
    bool has_runs() const { return coding == Coding::runs_of_8_bits || coding == Coding::runs_of_4_bits; }

    bool is_gray() const {
        return has_palette() && std::ranges::all_of(palette, [](Rgb c) { return c[0] == c[1] && c[1] == c[2]; });
    }

    bool is_known() const {
        if (has_runs()) return bits == (coding == Coding::runs_of_8_bits ? 8 : 4);
        if (has_masks()) return bits == 16 || bits == 32;
        return coding == Coding::plain &&
               (bits == 1 || bits == 2 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32);
    }
};

BmpHeader read_header(Bytes file) {
    const auto number = [file](std::size_t offset, int bytes) { return little_endian(part_of(file, offset, bytes)); };
    constexpr std::size_t info_offset = 14;
    constexpr std::size_t masks_offset = 54;
    const std::size_t info_bytes = number(info_offset, 4);
    // The header of OS/2 has sizes of 16 bits, no coding, and no padding in its palette.
    const bool is_short = info_bytes == 12;
    if (!is_short && info_bytes < 40) refuse_bmp("its header has the unknown size " + std::to_string(info_bytes));

    BmpHeader header;
    header.pixels_offset = number(10, 4);
    const std::int64_t width = static_cast<std::int32_t>(is_short ? number(18, 2) : number(18, 4));
    const std::int64_t height = static_cast<std::int32_t>(is_short ? number(20, 2) : number(22, 4));
    header.size = checked_size(width, std::abs(height));
    header.is_top_down = height < 0;
    header.bits = static_cast<int>(number(is_short ? 24 : 28, 2));
    const std::uint32_t coding = is_short ? 0 : number(30, 4);
    header.coding = Coding{coding};
    if (!header.is_known()) {
        refuse_bmp("compression " + std::to_string(coding) + " at " + std::to_string(header.bits) +
                   " bits is not read");
    }

    if (header.has_masks()) {
        header.masks = {number(masks_offset, 4), number(masks_offset + 4, 4), number(masks_offset + 8, 4)};
    } else if (header.bits == 16) {
        header.masks = {0x7c00, 0x3e0, 0x1f};
    } else if (header.has_palette()) {
        const std::size_t entry_bytes = is_short ? 3 : 4;
        const std::uint32_t most = 1U << header.bits;
        const std::uint32_t stated = is_short ? 0 : number(46, 4);
        for (std::uint32_t i = 0; i < (stated == 0 ? most : std::min(stated, most)); ++i) {
            std::ranges::reverse_copy(part_of(file, info_offset + info_bytes + i * entry_bytes, 3),
                                      header.palette[i].begin());
        }
    }
    return header;
}

/// Pixel `x` of a row of 1, 2, 4 or 8 bits a pixel.
int palette_index(Bytes row, std::size_t x, int bits) {
    return row[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
}

/// As in OpenCV, a sample of under 8 bits is filled up with zeros.
std::uint8_t masked_sample(std::uint32_t pixel, std::uint32_t mask) {
    return std::rotl(pixel & mask, std::countl_zero(mask)) >> 24;
}

/// The picture, with its rows numbered in the order of the file.
class Canvas {
public:
    explicit Canvas(const BmpHeader& header)
        : image(header.size, header.is_gray() ? PixelFormat::gray : PixelFormat::rgb),
          is_top_down_(header.is_top_down) {}

    void set(int x, int y, Rgb colour) {
        std::uint8_t* const row = image.row(is_top_down_ ? y : image.height() - 1 - y);
        if (image.format() == PixelFormat::gray) {
            row[x] = colour[0];
        } else {
            std::ranges::copy(colour, row + 3 * x);
        }
    }

    Image image;

private:
    bool is_top_down_;
};

Rgb colour_at(Bytes row, int x, const BmpHeader& header) {
    if (header.has_palette()) return header.palette[palette_index(row, x, header.bits)];
    const std::uint32_t pixel = little_endian(row.subspan(x * header.bits / 8, header.bits / 8));
    const auto [red, green, blue] = header.masks;
    return {masked_sample(pixel, red), masked_sample(pixel, green), masked_sample(pixel, blue)};
}

Image read_rows(Bytes file, const BmpHeader& header) {
    const auto [width, height] = header.size;
    const Bytes rows = part_of(file, header.pixels_offset, header.stride_bytes() * (height - 1) + header.row_bytes());
    Canvas canvas{header};
    for (int y = 0; y < height; ++y) {
        const Bytes row = rows.subspan(y * header.stride_bytes(), header.row_bytes());
        for (int x = 0; x < width; ++x) canvas.set(x, y, colour_at(row, x, header));
    }
    return std::move(canvas.image);
}

Image read_runs(Bytes file, const BmpHeader& header) {
    // What the second byte of a pair means after a zero. Any other value counts the pixels that follow as they are.
    constexpr int end_of_row = 0;
    constexpr int end_of_picture = 1;
    constexpr int jump = 2;

    const int width = header.size.width;
    const int height = header.size.height;
    Canvas canvas{header};
    // Pixels that are jumped over have the first colour.
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) canvas.set(x, y, header.palette[0]);
    }

    std::size_t offset = header.pixels_offset;
    const auto take = [&](std::size_t count) { return part_of(file, std::exchange(offset, offset + count), count); };
    int x = 0;
    int y = 0;
    const auto paint = [&](int count, Bytes indices) {
        // Some writers code the padding of a row too, which is dropped.
        if (std::cmp_greater(x + count, header.stride_bytes() * 8 / header.bits))
            refuse_bmp("a run is longer than its row");
        const std::size_t period = indices.size() * 8 / header.bits;
        for (int i = 0; i < count && x < width; ++i) {
            canvas.set(x++, y, header.palette[palette_index(indices, i % period, header.bits)]);
        }
    };
    // A lost end marker alone does no harm.
    while (y < height - 1 || (y == height - 1 && x < width)) {
        const Bytes pair = take(2);
        if (pair[0] > 0) {
            paint(pair[0], pair.last(1));
        } else if (pair[1] == end_of_row) {
            x = 0;
            ++y;
        } else if (pair[1] == end_of_picture) {
            break;
        } else if (pair[1] == jump) {
            const Bytes distance = take(2);
            x = std::min(x + distance[0], width);
            y += distance[1];
        } else {
            paint(pair[1], take((pair[1] * header.bits + 15) / 16 * 2));
        }
    }
    return std::move(canvas.image);
}

}  // namespace

std::size_t length_of_bmp(InputFile& file) {
    constexpr std::size_t most_header_bytes = 14 + 124 + 4 * 256;
    const std::size_t pixels_offset = little_endian(part_of(file.start(14), 10, 4));
    const Bytes start = file.start(std::max(pixels_offset, most_header_bytes));
    const BmpHeader header = read_header(start);
    if (!header.has_runs()) return pixels_offset + header.stride_bytes() * header.size.height;

    // The length that a file states is often wrong, so it counts only if the next picture starts there.
    const std::size_t stated = little_endian(start.subspan(2, 4));
    const std::string_view held = text_of(file.start(stated + 2));
    const bool is_followed = stated > pixels_offset && stated < held.size() && held.substr(stated).starts_with("BM");
    return is_followed ? stated : SIZE_MAX;
}

Size measure_bmp(Bytes file) {
    return read_header(file).size;
}

Image decode_bmp(Bytes file) {
    const BmpHeader header = read_header(file);
    return header.has_runs() ? read_runs(file, header) : read_rows(file, header);
}

}  // namespace tandem::haar
