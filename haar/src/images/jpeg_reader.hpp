#pragma once

#include "error_trap.hpp"
#include "exif.hpp"
#include "pixels.hpp"

// These need <cstdio> before them, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include <array>
#include <utility>

namespace tandem::haar {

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

/// libjpeg only warns of lost pixels, and makes up others. This lets it do so at the end of a file that holds at least
/// half of the picture. In a progressive file, each scan brings some of the coefficients, for all rows.
class JpegReader : public JpegSession<jpeg_decompress_struct> {
public:
    JpegReader() : JpegSession("cannot decode the JPEG") {
        state.err->error_exit = on_fault;
        state.err->emit_message = on_message;
        progress_.progress_monitor = on_progress;
    }

    Size read_header(Bytes file) {
        trap.run([&] {
            jpeg_create_decompress(&state);
            jpeg_mem_src(&state, file.data(), file.size());
            jpeg_save_markers(&state, exif_marker, 0xffff);
            jpeg_save_markers(&state, mpf_marker, 0xffff);
            jpeg_read_header(&state, TRUE);
        });
        return checked_size(state.image_width, state.image_height);
    }

    Orientation orientation() const {
        for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
            const Bytes data{marker->data, marker->data_length};
            if (marker->marker == exif_marker && is_exif(data)) return exif_orientation(data);
        }
        return {};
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
    static constexpr int exif_marker = JPEG_APP0 + 1;
    static constexpr int mpf_marker = JPEG_APP0 + 2;
    // Encoders write about 10. Each scan costs a pass over the picture, so thousands of tiny ones would take minutes.
    static constexpr int max_scans = 500;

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

}  // namespace tandem::haar
