#include "codecs.hpp"
#include "pixels.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <utility>

namespace tandem::haar {
namespace {

[[noreturn]] void refuse_pnm(const std::string& reason) {
    throw Error("cannot decode the PNM: " + reason);
}

/// Walks through the decimal numbers and the raw bytes of a file.
class PnmCursor {
public:
    explicit PnmCursor(Bytes bytes) : bytes_(bytes) {}
    /// Reads the file as far as it walks, but takes nothing from it.
    explicit PnmCursor(InputFile& file) : file_(&file) {}

    std::size_t position() const { return position_; }

    void require(std::size_t count) {
        if (!has(count)) refuse_pnm("it is truncated");
    }

    Bytes take(std::size_t count) {
        require(count);
        return bytes_.subspan(std::exchange(position_, position_ + count), count);
    }

    /// The next digit, after any white space and comments.
    int digit() {
        for (bool in_comment = false;;) {
            const std::uint8_t byte = take(1)[0];
            in_comment = byte == '#' || (in_comment && byte != '\n' && byte != '\r');
            if (in_comment || is_space(byte)) continue;
            if (!is_digit(byte)) refuse_pnm("it has something else where a number belongs");
            return byte - '0';
        }
    }

    int number() {
        std::int64_t value = digit();
        while (has(1) && is_digit(bytes_[position_])) {
            value = 10 * value + digit();
            if (value > std::numeric_limits<int>::max()) refuse_pnm("it has a number that is too large");
        }
        return static_cast<int>(value);
    }

private:
    static bool is_digit(std::uint8_t byte) { return byte >= '0' && byte <= '9'; }
    static bool is_space(std::uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

    bool has(std::size_t count) {
        if (position_ + count > bytes_.size() && file_ != nullptr) bytes_ = file_->start(position_ + count);
        return position_ + count <= bytes_.size();
    }

    InputFile* file_ = nullptr;
    Bytes bytes_;
    std::size_t position_ = 0;
};

struct PnmHeader {
    bool is_text = false;
    bool is_bitmap = false;
    PixelFormat format = PixelFormat::gray;
    Size size;
    int max_value = 1;

    int sample_bytes() const { return max_value > 255 ? 2 : 1; }
    std::size_t row_samples() const { return static_cast<std::size_t>(size.width) * bytes_per_pixel(format); }

    /// Exact for raw samples, and the least possible for text.
    std::size_t row_bytes() const {
        if (is_text) return row_samples();
        return is_bitmap ? (row_samples() + 7) / 8 : row_samples() * sample_bytes();
    }
};

PnmHeader read_header(PnmCursor& cursor) {
    // P1 to P3 are bitmap, gray and colour as text; P4 to P6 are the same in raw bytes.
    const std::uint8_t type = cursor.take(2)[1];
    PnmHeader header;
    header.is_text = type <= '3';
    header.is_bitmap = type == '1' || type == '4';
    header.format = type == '3' || type == '6' ? PixelFormat::rgb : PixelFormat::gray;
    const int width = cursor.number();
    const int height = cursor.number();
    header.size = checked_size(width, height);
    if (!header.is_bitmap) header.max_value = cursor.number();
    if (header.max_value < 1 || header.max_value > 65535) {
        refuse_pnm("its largest value is " + std::to_string(header.max_value) + ", outside 1 to 65535");
    }
    // One byte of white space ends the header; a second would be a raw pixel.
    cursor.take(1);
    return header;
}

std::uint8_t bit_to_gray(bool is_ink) {
    return is_ink ? 0 : 255;
}

// As in OpenCV, only 8-bit text is stretched to the full range; other samples keep their high byte as it is.
std::uint8_t read_text_sample(PnmCursor& cursor, const PnmHeader& header) {
    if (header.is_bitmap) return bit_to_gray(cursor.digit() != 0);
    const int value = std::min(cursor.number(), header.max_value);
    return header.sample_bytes() == 2 ? value >> 8 : value * 255 / header.max_value;
}

void read_row(PnmCursor& cursor, const PnmHeader& header, std::span<std::uint8_t> row) {
    if (header.is_text) {
        for (std::uint8_t& sample : row) sample = read_text_sample(cursor, header);
        return;
    }
    const Bytes raw = cursor.take(header.row_bytes());
    if (header.is_bitmap) {
        for (std::size_t x = 0; x < row.size(); ++x) row[x] = bit_to_gray((raw[x / 8] & (0x80 >> x % 8)) != 0);
    } else if (header.sample_bytes() == 2) {
        for (std::size_t i = 0; i < row.size(); ++i) row[i] = raw[2 * i];
    } else {
        std::ranges::copy(raw, row.begin());
    }
}

void write_raw(const char* magic, const Image& image, std::FILE* file) {
    std::fprintf(file, "%s\n%d %d\n255\n", magic, image.width(), image.height());
    std::fwrite(image.row(0), image.stride_bytes(), image.height(), file);
}

}  // namespace

std::size_t length_of_pnm(InputFile& file) {
    PnmCursor cursor{file};
    const PnmHeader header = read_header(cursor);
    if (!header.is_text) return cursor.position() + header.row_bytes() * header.size.height;
    for (std::size_t left = header.row_samples() * header.size.height; left > 0; --left)
        read_text_sample(cursor, header);
    return cursor.position();
}

Size measure_pnm(Bytes file) {
    PnmCursor cursor{file};
    return read_header(cursor).size;
}

Image decode_pnm(Bytes file) {
    PnmCursor cursor{file};
    const PnmHeader header = read_header(cursor);
    cursor.require(header.row_bytes() * header.size.height);
    Image image{header.size, header.format};
    for (int y = 0; y < image.height(); ++y) read_row(cursor, header, {image.row(y), header.row_samples()});
    return image;
}

void encode_pgm(ImageView image, std::FILE* file) {
    write_raw("P5", to_gray(image), file);
}

void encode_ppm(ImageView image, std::FILE* file) {
    write_raw("P6", to_rgb(image), file);
}

}  // namespace tandem::haar
