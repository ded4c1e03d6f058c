#include "exif.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <utility>

namespace tandem::haar {
namespace {

/// The numbers of a TIFF structure, in the byte order that it declares.
class TiffReader {
public:
    explicit TiffReader(Bytes bytes) : bytes_(bytes), is_little_endian_(!bytes.empty() && bytes[0] == 'I') {}

    bool has_header() const { return number(2, 2) == 42; }

    /// 0 past the end, which is no valid count, tag or orientation.
    std::uint32_t number(std::uint64_t offset, std::size_t size_bytes) const {
        if (offset + size_bytes > bytes_.size()) return 0;
        std::uint32_t value = 0;
        for (std::size_t i = 0; i < size_bytes; ++i) {
            value = value << 8 | bytes_[offset + (is_little_endian_ ? size_bytes - 1 - i : i)];
        }
        return value;
    }

    /// The number that the first directory has for the tag, or the offset of a longer value. 0 if there is none.
    std::uint32_t field(std::uint32_t tag) const {
        constexpr std::uint32_t long_type = 4;
        constexpr std::uint32_t bytes_type = 7;
        constexpr int entry_bytes = 12;
        constexpr int value_offset = 8;

        if (!has_header()) return 0;
        const std::uint64_t directory = number(4, 4);
        std::uint64_t entry = directory + 2;
        for (std::uint32_t left = number(directory, 2); left > 0; --left, entry += entry_bytes) {
            if (number(entry, 2) != tag) continue;
            const std::uint32_t type = number(entry + 2, 2);
            return number(entry + value_offset, type == long_type || type == bytes_type ? 4 : 2);
        }
        return 0;
    }

private:
    Bytes bytes_;
    bool is_little_endian_;
};

/// The label belongs in a JPEG only, but converters copy it into other formats, drop it, or add a second.
Bytes without_label(Bytes exif) {
    constexpr std::size_t label_bytes = 6;
    while (exif.size() >= label_bytes && text_of(exif).starts_with("Exif")) exif = exif.subspan(label_bytes);
    return exif;
}

/// Sets pixel (x, y) of `target` to the one at `origin + x * x_step_bytes + y * y_step_bytes`.
template <int pixel_bytes>
void gather(const std::uint8_t* origin, std::ptrdiff_t x_step_bytes, std::ptrdiff_t y_step_bytes, Image& target) {
    // A transposition reads each pixel of a row from another cache line. A narrow strip reuses those lines in time.
    constexpr int strip_width = 128;
    for (int left = 0; left < target.width(); left += strip_width) {
        const int right = std::min(left + strip_width, target.width());
        for (int y = 0; y < target.height(); ++y) {
            std::uint8_t* const row = target.row(y);
            for (int x = left; x < right; ++x) {
                std::memcpy(row + x * pixel_bytes, origin + x * x_step_bytes + y * y_step_bytes, pixel_bytes);
            }
        }
    }
}

}  // namespace

Orientation orientation_of_code(std::uint32_t code) {
    constexpr Orientation by_code[] = {
        {},
        {},
        {.mirrors_x = true},
        {.mirrors_x = true, .mirrors_y = true},
        {.mirrors_y = true},
        {.transposes = true},
        {.transposes = true, .mirrors_x = true},
        {.transposes = true, .mirrors_x = true, .mirrors_y = true},
        {.transposes = true, .mirrors_y = true},
    };
    return code < std::size(by_code) ? by_code[code] : Orientation{};
}

bool is_exif(Bytes data) {
    return TiffReader{without_label(data)}.has_header();
}

Orientation exif_orientation(Bytes exif) {
    constexpr std::uint32_t orientation_tag = 0x0112;
    return orientation_of_code(TiffReader{without_label(exif)}.field(orientation_tag));
}

std::vector<std::uint32_t> mpf_lengths(Bytes mpf) {
    constexpr std::uint32_t count_tag = 0xb001;
    constexpr std::uint32_t entries_tag = 0xb002;
    constexpr int entry_bytes = 16;
    constexpr int length_offset = 4;

    const TiffReader tiff{mpf};
    const std::uint64_t count = std::min<std::uint64_t>(tiff.field(count_tag), mpf.size());
    const std::uint64_t entries = tiff.field(entries_tag);
    std::vector<std::uint32_t> lengths;
    for (std::uint64_t i = 1; i < count; ++i)
        lengths.push_back(entries == 0 ? 0 : tiff.number(entries + i * entry_bytes + length_offset, 4));
    return lengths;
}

Image turn_upright(Image stored, Orientation orientation) {
    if (!orientation.transposes && !orientation.mirrors_x && !orientation.mirrors_y) return stored;

    Size size = stored.size();
    const std::uint8_t* origin = stored.row(0);
    std::ptrdiff_t x_step_bytes = bytes_per_pixel(stored.format());
    std::ptrdiff_t y_step_bytes = stored.stride_bytes();
    if (orientation.transposes) {
        std::swap(size.width, size.height);
        std::swap(x_step_bytes, y_step_bytes);
    }
    if (orientation.mirrors_x) {
        origin += (size.width - 1) * x_step_bytes;
        x_step_bytes = -x_step_bytes;
    }
    if (orientation.mirrors_y) {
        origin += (size.height - 1) * y_step_bytes;
        y_step_bytes = -y_step_bytes;
    }

    Image upright{size, stored.format()};
    upright.set_end_missing(stored.is_end_missing());
    if (stored.format() == PixelFormat::gray) {
        gather<1>(origin, x_step_bytes, y_step_bytes, upright);
    } else {
        gather<3>(origin, x_step_bytes, y_step_bytes, upright);
    }
    return upright;
}

}  // namespace tandem::haar
