#include "codecs.hpp"
#include "error_trap.hpp"
#include "exif.hpp"
#include "pixels.hpp"

// These need <cstdio> before them, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include <array>
#include <utility>
#include <vector>

namespace tandem::haar {
namespace {

constexpr const char* read_failure = "cannot decode the JPEG";
constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int written_quality = 95;
// Encoders write about 10. Each scan costs a pass over the picture, so thousands of tiny ones would take minutes.
constexpr int max_scans = 500;

/// Owns a `jpeg_compress_struct` or a `jpeg_decompress_struct`, whose messages it turns into errors or silence.
template <class State>
class JpegSession {
public:
    State state{};
    ErrorTrap trap;
    /// Set while the decoder is sure to report pixels that are missing, so that a lost end marker alone does no harm.
    bool tolerates_early_end = false;

    explicit JpegSession(const char* context) : trap(context) {
        state.err = jpeg_std_error(&errors_);
        state.client_data = this;
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
    }
    ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

    static JpegSession& of(j_common_ptr common) { return *static_cast<JpegSession*>(common->client_data); }

private:
    [[noreturn]] static void on_error(j_common_ptr common) {
        std::array<char, JMSG_LENGTH_MAX> text{};
        common->err->format_message(common, text.data());
        of(common).trap.spring(of(common).has_ended_ ? "it is truncated" : text.data());
    }

    // libjpeg only warns of lost pixels, and makes up gray ones. Its other warnings are about harmless oddities.
    static void on_message(j_common_ptr common, int /*level*/) {
        switch (common->err->msg_code) {
            case JWRN_JPEG_EOF:
                of(common).has_ended_ = true;
                if (of(common).tolerates_early_end) return;
                [[fallthrough]];
            case JWRN_HIT_MARKER:
            case JWRN_HUFF_BAD_CODE:
            case JWRN_MUST_RESYNC: on_error(common);
            default: return;
        }
    }

    jpeg_error_mgr errors_{};
    bool has_ended_ = false;
};

using JpegReader = JpegSession<jpeg_decompress_struct>;
using JpegWriter = JpegSession<jpeg_compress_struct>;

void limit_scans(j_common_ptr common) {
    JpegReader& reader = JpegReader::of(common);
    if (reader.state.input_scan_number > max_scans) reader.trap.spring("it has too many progressive scans");
}

Bytes find_exif(const jpeg_decompress_struct& state) {
    for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
        const Bytes data{marker->data, marker->data_length};
        if (is_exif(data)) return data;
    }
    return {};
}

/// Samples are inverted, as Adobe writes them: 255 is no ink. The rounding is OpenCV's.
void cmyk_to_rgb(Bytes cmyk, std::uint8_t* rgb) {
    for (std::size_t pixel = 0; pixel < cmyk.size(); pixel += 4) {
        const int black = cmyk[pixel + 3];
        for (const int ink : cmyk.subspan(pixel, 3)) *rgb++ = black - ((255 - ink) * black >> 8);
    }
}

Size read_header(JpegReader& reader, Bytes file) {
    jpeg_decompress_struct& state = reader.state;
    reader.trap.run([&] {
        jpeg_create_decompress(&state);
        jpeg_mem_src(&state, file.data(), file.size());
        jpeg_save_markers(&state, exif_marker, 0xffff);
        jpeg_read_header(&state, TRUE);
    });
    return checked_size(state.image_width, state.image_height);
}

}  // namespace

Size measure_jpeg(Bytes file) {
    JpegReader reader{read_failure};
    return read_header(reader, file);
}

Image decode_jpeg(Bytes file) {
    JpegReader reader{read_failure};
    const Size size = read_header(reader, file);
    jpeg_decompress_struct& state = reader.state;
    jpeg_progress_mgr progress{};
    progress.progress_monitor = limit_scans;
    state.progress = &progress;
    const Orientation orientation = exif_orientation(find_exif(state));

    const bool is_gray = state.num_components == 1;
    const bool is_cmyk = state.num_components == 4;
    state.out_color_space = is_gray ? JCS_GRAYSCALE : is_cmyk ? JCS_CMYK : JCS_RGB;
    reader.trap.run([&] { jpeg_start_decompress(&state); });
    // A file of several scans has been read whole by now. Arithmetic coding takes any end for a run of zeros.
    reader.tolerates_early_end = state.arith_code == FALSE;

    Image image{size, is_gray ? PixelFormat::gray : PixelFormat::rgb};
    std::vector<std::uint8_t> cmyk_row(is_cmyk ? 4 * size.width : 0);
    reader.trap.run([&] {
        for (int y = 0; y < size.height; ++y) {
            JSAMPROW row = is_cmyk ? cmyk_row.data() : image.row(y);
            jpeg_read_scanlines(&state, &row, 1);
            if (is_cmyk) cmyk_to_rgb(cmyk_row, image.row(y));
        }
    });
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
