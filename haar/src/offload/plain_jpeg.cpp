#include "offload/plain_jpeg.hpp"

#include "images/jpeg_reader.hpp"
#include "offload/huffman_scan.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tandem::haar {
namespace {

/// libjpeg does not smooth the chroma of a narrower picture, and the engines take no larger one.
constexpr int least_side = 5;
constexpr int most_side = 16'384;

using ByteList = std::vector<std::uint8_t>;

bool has_plain_chroma(const jpeg_decompress_struct& state) {
    const auto& [blue, red] = std::pair{state.comp_info + 1, state.comp_info + 2};
    return state.jpeg_color_space == JCS_YCbCr && state.cur_comp_info[1] == blue && state.cur_comp_info[2] == red &&
           blue->h_samp_factor * blue->v_samp_factor * red->h_samp_factor * red->v_samp_factor == 1 &&
           blue->quant_tbl_no == red->quant_tbl_no && blue->dc_tbl_no == red->dc_tbl_no &&
           blue->ac_tbl_no == red->ac_tbl_no;
}

bool is_plain(const jpeg_decompress_struct& state, Size size, Size blocks) {
    if (state.progressive_mode != FALSE || state.arith_code != FALSE || state.comps_in_scan != state.num_components ||
        std::min(size.width, size.height) < least_side || std::max(size.width, size.height) > most_side)
        return false;
    if (state.num_components == 1) return blocks == Size{1, 1};
    return state.num_components == 3 && blocks.height <= blocks.width && blocks.width <= 2 && has_plain_chroma(state);
}

HuffmanTable table_of(const JHUFF_TBL& table) {
    HuffmanTable copy;
    std::copy_n(table.bits + 1, copy.counts.size(), copy.counts.begin());
    copy.symbols.assign(table.huffval, table.huffval + std::reduce(copy.counts.begin(), copy.counts.end(), 0));
    return copy;
}

/// Nothing if a quantiser takes more than 8 bits, which the engines would cut off.
std::optional<BlockCoding> coding_of(const jpeg_decompress_struct& state, const jpeg_component_info& component) {
    if (std::ranges::max(component.quant_table->quantval) > UINT8_MAX) return std::nullopt;
    BlockCoding coding{table_of(*state.dc_huff_tbl_ptrs[component.dc_tbl_no]),
                       table_of(*state.ac_huff_tbl_ptrs[component.ac_tbl_no])};
    std::uint8_t* next = coding.quantizers.data();
    for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; ++diagonal) {
        for (int along = std::max(diagonal - DCTSIZE + 1, 0); along <= std::min(diagonal, DCTSIZE - 1); ++along) {
            const int row = diagonal % 2 == 0 ? diagonal - along : along;
            *next++ = component.quant_table->quantval[row * DCTSIZE + diagonal - row];
        }
    }
    return coding;
}

/// Only after the reader's start, at which libjpeg checks the tables and supplies those that Motion JPEG leaves out.
std::optional<Scan> scan_of(const jpeg_decompress_struct& state, const Planes& planes) {
    std::optional<BlockCoding> luma = coding_of(state, state.comp_info[0]);
    std::optional<BlockCoding> chroma = planes.count > 1 ? coding_of(state, state.comp_info[1]) : std::nullopt;
    if (!luma || (planes.count > 1 && !chroma)) return std::nullopt;
    return Scan{std::move(*luma), std::move(chroma), planes.blocks.width * planes.blocks.height,
                planes.units.width * planes.units.height, static_cast<int>(state.restart_interval)};
}

class HeaderWriter {
public:
    static ByteList header_of(const Planes& planes, const Scan& scan) {
        HeaderWriter writer;
        writer.add({0xff, 0xd8});
        writer.add_tables(0, scan.luma);
        if (scan.chroma) writer.add_tables(1, *scan.chroma);
        writer.add_frame(planes);
        if (scan.units_per_interval > 0) {
            writer.open(0xdd, 2);
            writer.add_number(scan.units_per_interval);
        }
        writer.add_scan_header(planes.count);
        return std::move(writer.bytes_);
    }

private:
    void add(std::initializer_list<int> values) { bytes_.insert(bytes_.end(), values.begin(), values.end()); }
    void add_bytes(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
    void add_number(int number) { add({number >> 8, number & 0xff}); }

    void open(int marker, std::size_t content_bytes) {
        add({0xff, marker});
        add_number(static_cast<int>(content_bytes) + 2);
    }

    void add_tables(int number, const BlockCoding& coding) {
        open(0xdb, 1 + coding.quantizers.size());
        add({number});
        add_bytes(coding.quantizers);
        for (const HuffmanTable* table : {&coding.dc, &coding.ac}) {
            open(0xc4, 1 + table->counts.size() + table->symbols.size());
            add({(table == &coding.ac ? 0x10 : 0) | number});
            add_bytes(table->counts);
            add_bytes(table->symbols);
        }
    }

    void add_frame(const Planes& planes) {
        open(0xc0, 6 + 3 * planes.count);
        add({8});
        add_number(planes.size.height);
        add_number(planes.size.width);
        add({planes.count, 1, planes.blocks.width << 4 | planes.blocks.height, 0});
        for (int component = 2; component <= planes.count; ++component) add({component, 0x11, 1});
    }

    void add_scan_header(int components) {
        open(0xda, 4 + 2 * components);
        add({components, 1, 0});
        for (int component = 2; component <= components; ++component) add({component, 0x11});
        add({0, DCTSIZE2 - 1, 0});
    }

    ByteList bytes_;
};

}  // namespace

std::optional<PlainJpeg> PlainJpeg::of(Bytes file, std::pmr::memory_resource& memory) try {
    JpegReader reader;
    jpeg_decompress_struct& state = reader.state;
    const Size size = reader.read_header(file);
    const Size blocks{state.comp_info[0].h_samp_factor, state.comp_info[0].v_samp_factor};
    if (!is_plain(state, size, blocks)) return std::nullopt;
    const Size units{divide_up(size.width, blocks.width * DCTSIZE), divide_up(size.height, blocks.height * DCTSIZE)};
    const Planes planes{size, reader.orientation(), blocks, units, state.num_components};

    const Bytes data{state.src->next_input_byte, state.src->bytes_in_buffer};
    state.raw_data_out = TRUE;
    reader.trap.run([&] { reader.start(); });
    const std::optional<Scan> scan = scan_of(state, planes);
    const std::optional<std::size_t> length = scan ? length_if_sound(*scan, data) : std::nullopt;
    if (!scan || !length) return std::nullopt;

    const ByteList header = HeaderWriter::header_of(planes, *scan);
    PlainJpeg plain{std::pmr::vector<std::uint8_t>{&memory}, planes};
    // Inserting would copy byte by byte, through the allocator.
    plain.file.resize(header.size() + *length + 2);
    std::uint8_t* end = std::ranges::copy(header, plain.file.data()).out;
    end = std::ranges::copy(data.first(*length), end).out;
    std::ranges::copy(std::array<std::uint8_t, 2>{0xff, JPEG_EOI}, end);
    return plain;
} catch (const Error&) {
    return std::nullopt;
}

void PlainJpeg::decode(std::uint8_t* samples) const {
    JpegReader reader;
    reader.read_header(file);
    reader.state.raw_data_out = TRUE;
    JSAMPROW rows[3][2 * DCTSIZE];
    JSAMPARRAY rows_of_planes[] = {rows[0], rows[1], rows[2]};
    reader.trap.run([&] {
        reader.start();
        for (int unit_row = 0; unit_row < planes.units.height; ++unit_row) {
            for (int plane = 0; plane < planes.count; ++plane) {
                const int height = DCTSIZE * (plane == 0 ? planes.blocks.height : 1);
                for (int y = 0; y < height; ++y)
                    rows[plane][y] = samples + planes.start(plane) + (unit_row * height + y) * planes.pitch(plane);
            }
            jpeg_read_raw_data(&reader.state, rows_of_planes, DCTSIZE * planes.blocks.height);
        }
    });
}

}  // namespace tandem::haar
