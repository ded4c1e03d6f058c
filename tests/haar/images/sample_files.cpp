#include "sample_files.hpp"

#include "pictures.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>

#include <jpeglib.h>
#include <png.h>

// Both libraries end the program on an error, which here would be a mistake in a test.
namespace tandem::haar {
namespace {

unsigned char* bytes_of(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

void set_colours(jpeg_compress_struct& state, JpegColours colours) {
    struct Spaces {
        int components;
        J_COLOR_SPACE given;
        J_COLOR_SPACE stored;
    };
    constexpr Spaces by_colours[] = {{1, JCS_GRAYSCALE, JCS_GRAYSCALE},
                                     {3, JCS_RGB, JCS_YCbCr},
                                     {3, JCS_RGB, JCS_RGB},
                                     {4, JCS_CMYK, JCS_CMYK},
                                     {4, JCS_CMYK, JCS_YCCK}};
    const Spaces& spaces = by_colours[static_cast<int>(colours)];
    state.input_components = spaces.components;
    state.in_color_space = spaces.given;
    jpeg_set_defaults(&state);
    jpeg_set_colorspace(&state, spaces.stored);
}

void set_palette_and_transparency(std::mt19937& random, const PngVariant& variant, png_structp png, png_infop info) {
    const int entries = variant.colour_type == PNG_COLOR_TYPE_PALETTE ? 1 << variant.bit_depth : 0;
    std::string palette = random_bytes(random, 3 * entries);
    if (entries > 0) png_set_PLTE(png, info, reinterpret_cast<png_colorp>(palette.data()), entries);
    if (variant.has_transparent_colour && (variant.colour_type & PNG_COLOR_MASK_ALPHA) == 0) {
        png_color_16 black{};
        png_set_tRNS(png, info, bytes_of(palette), entries, &black);
    }
}

}  // namespace

std::string sample_file(std::mt19937& random, const JpegVariant& variant) {
    jpeg_error_mgr errors{};
    jpeg_compress_struct state{};
    state.err = jpeg_std_error(&errors);
    jpeg_create_compress(&state);
    unsigned char* file = nullptr;
    unsigned long file_bytes = 0;
    jpeg_mem_dest(&state, &file, &file_bytes);

    state.image_width = variant.size.width;
    state.image_height = variant.size.height;
    set_colours(state, variant.colours);
    state.comp_info[0].h_samp_factor = variant.subsampling.width;
    state.comp_info[0].v_samp_factor = variant.subsampling.height;
    state.arith_code = variant.is_arithmetic ? TRUE : FALSE;
    state.restart_interval = variant.restart_interval;
    if (variant.is_progressive) jpeg_simple_progression(&state);

    jpeg_start_compress(&state, TRUE);
    if (!variant.exif.empty()) {
        std::string marker = std::string{"Exif\0\0", 6} + variant.exif;
        jpeg_write_marker(&state, JPEG_APP0 + 1, bytes_of(marker), marker.size());
    }
    for (int y = 0; y < variant.size.height; ++y) {
        std::string samples = random_bytes(random, variant.size.width * state.input_components);
        JSAMPROW row = bytes_of(samples);
        jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
    jpeg_destroy_compress(&state);
    const std::unique_ptr<unsigned char, void (*)(void*)> owner{file, std::free};
    return {file, file + file_bytes};
}

std::string sample_file(std::mt19937& random, const PngVariant& variant) {
    std::string file;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    const auto append = [](png_structp writer, png_bytep data, std::size_t count) {
        static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + count);
    };
    png_set_write_fn(png, &file, append, [](png_structp) {});

    png_set_IHDR(png, info, variant.size.width, variant.size.height, variant.bit_depth, variant.colour_type,
                 variant.is_interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
    png_set_gAMA(png, info, 1.0);
    set_palette_and_transparency(random, variant, png, info);
    png_write_info(png, info);

    std::string exif = variant.exif;
    const auto write_exif = [&] {
        png_write_chunk(png, reinterpret_cast<png_const_bytep>("eXIf"), bytes_of(exif), exif.size());
    };
    if (!exif.empty() && !variant.is_exif_last) write_exif();
    for (int rows = png_set_interlace_handling(png) * variant.size.height; rows > 0; --rows) {
        std::string row = random_bytes(random, 8 * variant.size.width);
        png_write_row(png, bytes_of(row));
    }
    if (!exif.empty() && variant.is_exif_last) write_exif();
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    return file;
}

std::string sample_file(std::mt19937& random, const PnmVariant& variant) {
    const auto [width, height] = variant.size;
    const bool is_bitmap = variant.type % 3 == 1;
    std::ostringstream file;
    file << 'P' << variant.type << "\n# 7 by 7 is a comment\n" << width << " \t" << height << '\n';
    if (!is_bitmap) file << variant.max_value << '\n';
    if (variant.type == 4) return file.str() + random_bytes(random, (width + 7) / 8 * height);

    for (int samples = width * height * (variant.type % 3 == 0 ? 3 : 1); samples > 0; --samples) {
        const int value = between(random, 0, is_bitmap ? 1 : variant.max_value);
        if (variant.type <= 3) {
            file << value << (samples % 8 == 1 ? '\n' : ' ');
        } else {
            if (variant.max_value > 255) file << static_cast<char>(value >> 8);
            file << static_cast<char>(value);
        }
    }
    return file.str();
}

}  // namespace tandem::haar
