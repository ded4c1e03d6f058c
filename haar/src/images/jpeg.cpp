#include "jpeg.hpp"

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

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int mpf_marker = JPEG_APP0 + 2;
constexpr int written_quality = 95;
// Encoders write about 10. Each scan costs a pass over the picture, so thousands of tiny ones would take minutes.
constexpr int max_scans = 500;

/// Owns a `jpeg_compress_struct` or a `jpeg_decompress_struct`, and turns its errors into exceptions.
template <class State>
class JpegSession {
public:
    State state{};
    ErrorTrap trap;

    explicit JpegSession(const char* context) : trap(context) {
        state.err = jpeg_std_error(&errors_);
        state.client_data = this;
        errors_.error_exit = on_error;
        errors_.emit_message = [](j_common_ptr, int) {};
    }
    ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

protected:
    static JpegSession& of(j_common_ptr common) { return *static_cast<JpegSession*>(common->client_data); }

    [[noreturn]] static void on_error(j_common_ptr common) {
        std::array<char, JMSG_LENGTH_MAX> text{};
        common->err->format_message(common, text.data());
        of(common).trap.spring(text.data());
    }

private:
    jpeg_error_mgr errors_{};
};

using JpegWriter = JpegSession<jpeg_compress_struct>;

/// libjpeg only warns of lost pixels, and makes up others. This lets it do so at the end of a file that holds at least
/// half of the picture. In a progressive file, each scan brings some of the coefficients, for all rows.
class JpegReader : public JpegSession<jpeg_decompress_struct> {
public:
    JpegReader() : JpegSession("cannot decode the JPEG") {
        state.err->error_exit = on_fault;
        state.err->emit_message = on_message;
        progress_.progress_monitor = on_progress;
    }

    /// Only during `trap.run`, after the header. Reads a file of several scans whole.
    void start() {
        state.progress = &progress_;
        jpeg_start_decompress(&state);
        count_scan();
        if (has_ended_ && finished_coefficients_ < DCTSIZE2 * state.num_components) note_loss(0);
    }

    bool is_end_missing() const { return is_end_missing_; }

private:
    static JpegReader& reader_of(j_common_ptr common) { return static_cast<JpegReader&>(of(common)); }

    [[noreturn]] static void on_fault(j_common_ptr common) {
        if (reader_of(common).has_ended_) of(common).trap.spring("it is truncated");
        on_error(common);
    }

    // The other warnings are about harmless oddities.
    static void on_message(j_common_ptr common, int /*level*/) {
        JpegReader& reader = reader_of(common);
        switch (common->err->msg_code) {
            case JWRN_JPEG_EOF:
                reader.has_ended_ = true;
                if (reader.state.progress == nullptr) on_fault(common);
                // A Huffman decoder reads ahead, and warns again if it needs what it has not got. An arithmetic one
                // takes any end for a run of zeros.
                if (reader.state.arith_code == FALSE) return;
                [[fallthrough]];
            case JWRN_HIT_MARKER:
            case JWRN_HUFF_BAD_CODE:
            case JWRN_MUST_RESYNC:
                if (!reader.has_ended_) on_fault(common);
                reader.count_scan();
                return reader.note_loss(1 - 1.0 * reader.state.input_iMCU_row / reader.state.total_iMCU_rows);
            default: return;
        }
    }

    static void on_progress(j_common_ptr common) { reader_of(common).count_scan(); }

    void count_scan() {
        if (std::exchange(scans_, state.input_scan_number) == state.input_scan_number) return;
        if (scans_ > max_scans) trap.spring("it has too many progressive scans");
        const bool is_sequential = state.progressive_mode == FALSE;
        const int coefficients = is_sequential ? DCTSIZE2 : state.Se - state.Ss + 1;
        const bool begins_luma = state.cur_comp_info[0]->component_index == 0 && (is_sequential || state.Ah == 0);
        luma_coefficients_of_scan_ = begins_luma ? coefficients : 0;
        luma_coefficients_ += luma_coefficients_of_scan_;
        if (is_sequential || state.Al == 0) finished_coefficients_ += coefficients * state.comps_in_scan;
    }

    void note_loss(double lost_share_of_scan) {
        if (std::exchange(is_end_missing_, true)) return;
        if (2 * (luma_coefficients_ - lost_share_of_scan * luma_coefficients_of_scan_) < DCTSIZE2)
            trap.spring("it is truncated, and lacks most of its picture");
    }

    jpeg_progress_mgr progress_{};
    bool has_ended_ = false;
    bool is_end_missing_ = false;
    int scans_ = 0;
    /// Of a block's 64, those that the scans so far have begun, and those that the last one has.
    int luma_coefficients_ = 0;
    int luma_coefficients_of_scan_ = 0;
    /// Those that have their last bit, over all components.
    int finished_coefficients_ = 0;
};

Bytes find_exif(const jpeg_decompress_struct& state) {
    for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
        const Bytes data{marker->data, marker->data_length};
        if (marker->marker == exif_marker && is_exif(data)) return data;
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
        jpeg_save_markers(&state, mpf_marker, 0xffff);
        jpeg_read_header(&state, TRUE);
    });
    return checked_size(state.image_width, state.image_height);
}

}  // namespace

JpegHeader jpeg_header_of(Bytes picture) {
    JpegReader reader;
    JpegHeader header;
    try {
        header.size = read_header(reader, picture);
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
    return read_header(reader, file);
}

Image decode_jpeg(Bytes file) {
    JpegReader reader;
    const Size size = read_header(reader, file);
    jpeg_decompress_struct& state = reader.state;
    const Orientation orientation = exif_orientation(find_exif(state));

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
