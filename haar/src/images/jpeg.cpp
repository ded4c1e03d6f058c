#include "jpeg.hpp"

#include "exif.hpp"
#include "jpeg_reader.hpp"

#include <utility>
#include <vector>

namespace tandem::haar {
namespace {

constexpr int written_quality = 95;

using JpegWriter = JpegSession<jpeg_compress_struct>;

/// Samples are inverted, as Adobe writes them: 255 is no ink. The rounding is OpenCV's.
void cmyk_to_rgb(Bytes cmyk, std::uint8_t* rgb) {
    for (std::size_t pixel = 0; pixel < cmyk.size(); pixel += 4) {
        const int black = cmyk[pixel + 3];
        for (const int ink : cmyk.subspan(pixel, 3)) *rgb++ = black - ((255 - ink) * black >> 8);
    }
}

}  // namespace

JpegHeader jpeg_header_of(Bytes picture) {
    JpegReader reader;
    JpegHeader header;
    try {
        header.size = reader.read_header(picture);
    } catch (const Error&) {
        return {};
    }
    header.names_its_format = reader.state.saw_JFIF_marker != FALSE || reader.state.saw_Adobe_marker != FALSE;
    for (jpeg_saved_marker_ptr marker = reader.state.marker_list; marker != nullptr; marker = marker->next)
        header.blocks.emplace_back(marker->data, marker->data + marker->data_length);
    return header;
}

Size measure_jpeg(Bytes file) {
    JpegReader reader;
    return reader.read_header(file);
}

Image decode_jpeg(Bytes file) {
    JpegReader reader;
    const Size size = reader.read_header(file);
    jpeg_decompress_struct& state = reader.state;
    const Orientation orientation = reader.orientation();

    const bool is_gray = state.num_components == 1;
    const bool is_cmyk = state.num_components == 4;
    state.out_color_space = is_gray ? JCS_GRAYSCALE : is_cmyk ? JCS_CMYK : JCS_RGB;
    reader.trap.run([&] { reader.start(); });

    Image image{size, is_gray ? PixelFormat::gray : PixelFormat::rgb};
    std::vector<std::uint8_t> cmyk_row(is_cmyk ? 4 * size.width : 0);
    reader.trap.run([&] {
        for (int y = 0; y < size.height; ++y) {
            JSAMPROW row = is_cmyk ? cmyk_row.data() : image.row(y);
            jpeg_read_scanlines(&state, &row, 1);
            if (is_cmyk) cmyk_to_rgb(cmyk_row, image.row(y));
        }
    });
    image.set_end_missing(reader.is_end_missing());
    return turn_upright(std::move(image), orientation);
}

void encode_jpeg(ImageView image, std::FILE* file) {
    JpegWriter writer{"cannot write the JPEG"};
    jpeg_compress_struct& state = writer.state;
    writer.trap.run([&] {
        jpeg_create_compress(&state);
        jpeg_stdio_dest(&state, file);
        state.image_width = image.width;
        state.image_height = image.height;
        state.input_components = bytes_per_pixel(image.format);
        state.in_color_space = image.format == PixelFormat::gray ? JCS_GRAYSCALE : JCS_RGB;
        jpeg_set_defaults(&state);
        jpeg_set_quality(&state, written_quality, TRUE);
        jpeg_start_compress(&state, TRUE);
        for (int y = 0; y < image.height; ++y) {
            // libjpeg only reads the row, but its interface knows no const.
            auto* row = const_cast<JSAMPROW>(image.row(y));
            jpeg_write_scanlines(&state, &row, 1);
        }
        jpeg_finish_compress(&state);
    });
}

}  // namespace tandem::haar
