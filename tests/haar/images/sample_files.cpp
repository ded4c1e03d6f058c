#include "sample_files.hpp"

#include "pictures.hpp"

#include <support/scratch_folder.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>

#include <jpeglib.h>
#include <png.h>
#include <tiffio.h>
#include <webp/encode.h>

// libjpeg and libpng end the program on an error, which here would be a mistake in a test.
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

void set_tags(std::mt19937& random, const TiffVariant& variant, TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, variant.size.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, variant.size.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, variant.samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, variant.bits);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, variant.compression);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, variant.photometric);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, variant.orientation);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, variant.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (variant.subfile_type != 0) TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, variant.subfile_type);
    if (const toff_t later = 0; variant.has_child) TIFFSetField(tiff, TIFFTAG_SUBIFD, 1, &later);
    if (variant.photometric == PHOTOMETRIC_YCBCR) TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (variant.photometric == PHOTOMETRIC_PALETTE) {
        std::vector<std::uint16_t> colours(3 * 256);
        std::ranges::generate(colours, std::ref(random));
        TIFFSetField(tiff, TIFFTAG_COLORMAP, colours.data(), &colours[256], &colours[512]);
    }
    if (variant.photometric != PHOTOMETRIC_SEPARATED && variant.samples % 2 == 0) {
        const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    }
    if (variant.is_tiled) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 32);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, 32);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 16);
    }
}

/// Rows of runs and of pixels as they are, of random lengths.
std::string random_runs(std::mt19937& random, Size size, int bits) {
    std::string runs;
    for (int y = 0; y < size.height; ++y) {
        for (int left = size.width; left > 0;) {
            const int count = between(random, 1, std::min(left, 30));
            const bool is_literal = count >= 3 && between(random, 0, 1) == 1;
            if (is_literal) runs += '\0';
            runs += static_cast<char>(count);
            runs += random_bytes(random, is_literal ? (count * bits + 15) / 16 * 2 : 1);
            left -= count;
        }
        runs += {'\0', y + 1 < size.height ? '\0' : '\1'};
    }
    return runs;
}

/// Only the extended form of a WebP has room for it.
std::string with_exif(const std::string& webp, const WebpVariant& variant) {
    const auto chunk = [](const char* type, const std::string& data) {
        return type + little_endian(data.size(), 4) + data + std::string(data.size() % 2, '\0');
    };
    std::string chunks = webp.substr(12);
    if (!chunks.starts_with("VP8X")) {
        const auto [width, height] = variant.size;
        chunks.insert(0,
                      chunk("VP8X", little_endian(0, 4) + little_endian(width - 1, 3) + little_endian(height - 1, 3)));
    }
    constexpr int exif_flag = 8;
    chunks[8] |= exif_flag;
    return chunk("RIFF", "WEBP" + chunks + chunk("EXIF", variant.exif) + chunk("XMP ", "<x:xmpmeta/>"));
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
    state.optimize_coding = variant.has_own_codes ? TRUE : FALSE;
    jpeg_set_quality(&state, variant.quality, TRUE);
    if (variant.is_progressive) jpeg_simple_progression(&state);

    jpeg_start_compress(&state, TRUE);
    if (!variant.exif.empty()) {
        std::string marker = std::string{"Exif\0\0", 6} + variant.exif;
        jpeg_write_marker(&state, JPEG_APP0 + 1, bytes_of(marker), marker.size());
    }
    for (int y = 0; y < variant.size.height; ++y) {
        std::string samples = random_bytes(random, variant.size.width * state.input_components);
        if (variant.pixels.pixels != nullptr) std::copy_n(variant.pixels.row(y), samples.size(), samples.begin());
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

std::string sample_file(std::mt19937& random, const WebpVariant& variant) {
    const auto [width, height] = variant.size;
    const int stride = width * (variant.has_alpha ? 4 : 3);
    std::string pixels = random_bytes(random, stride * height);
    const auto lossless = variant.has_alpha ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB;
    const auto lossy = variant.has_alpha ? WebPEncodeRGBA : WebPEncodeRGB;
    std::uint8_t* file = nullptr;
    const std::size_t file_bytes = variant.is_lossless ? lossless(bytes_of(pixels), width, height, stride, &file)
                                                       : lossy(bytes_of(pixels), width, height, stride, 80, &file);
    const std::unique_ptr<std::uint8_t, void (*)(void*)> owner{file, WebPFree};
    const std::string webp{file, file + file_bytes};
    return variant.exif.empty() ? webp : with_exif(webp, variant);
}

std::string sample_file(std::mt19937& random, const TiffVariant& variant) {
    return sample_file(random, std::vector{variant});
}

std::string sample_file(std::mt19937& random, const std::vector<TiffVariant>& pages) {
    const test::ScratchFolder folder;
    TIFF* const tiff = TIFFOpen((folder / "a.tif").c_str(), pages.front().mode);
    for (const TiffVariant& variant : pages) {
        set_tags(random, variant, tiff);
        if (variant.is_tiled) {
            for (std::uint32_t tile = 0; tile < TIFFNumberOfTiles(tiff); ++tile) {
                std::string samples = random_bytes(random, TIFFTileSize(tiff));
                TIFFWriteEncodedTile(tiff, tile, samples.data(), std::ssize(samples));
            }
        } else {
            for (int plane = 0; plane < (variant.is_planar ? variant.samples : 1); ++plane) {
                for (int y = 0; y < variant.size.height; ++y) {
                    TIFFWriteScanline(tiff, random_bytes(random, TIFFScanlineSize(tiff)).data(), y, plane);
                }
            }
        }
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    return test::content_of(folder / "a.tif");
}

std::string little_endian(std::uint32_t value, int size_bytes) {
    std::string bytes;
    for (int i = 0; i < size_bytes; ++i) bytes += static_cast<char>(value >> 8 * i);
    return bytes;
}

std::string big_endian(std::uint32_t value, int size_bytes) {
    const std::string bytes = little_endian(value, size_bytes);
    return {bytes.rbegin(), bytes.rend()};
}

std::string bmp_file(const BmpVariant& variant, const std::string& palette, const std::string& pixels) {
    const bool is_short = variant.header_bytes == 12;
    const int side_bytes = is_short ? 2 : 4;
    std::string header = little_endian(variant.header_bytes, 4) + little_endian(variant.size.width, side_bytes) +
                         little_endian(variant.is_top_down ? -variant.size.height : variant.size.height, side_bytes) +
                         little_endian(1, 2) + little_endian(variant.bits, 2);
    if (!is_short) {
        const int coding = variant.has_runs ? 8 / variant.bits : variant.masks.empty() ? 0 : 3;
        header += little_endian(coding, 4) + std::string(12, '\0') + little_endian(palette.size() / 4, 4) +
                  little_endian(0, 4);
        for (const std::uint32_t mask : variant.masks) header += little_endian(mask, 4);
        header.resize(std::max<std::size_t>(header.size(), variant.header_bytes));
    }
    const std::size_t offset = 14 + header.size() + palette.size();
    return "BM" + little_endian(offset + pixels.size(), 4) + little_endian(0, 4) + little_endian(offset, 4) + header +
           palette + pixels;
}

std::string sample_file(std::mt19937& random, const BmpVariant& variant) {
    const auto [width, height] = variant.size;
    const int colours = variant.bits <= 8 ? 1 << variant.bits : 0;
    const std::string palette = random_bytes(random, colours * (variant.header_bytes == 12 ? 3 : 4));
    return bmp_file(variant, palette,
                    variant.has_runs ? random_runs(random, variant.size, variant.bits)
                                     : random_bytes(random, (width * variant.bits + 31) / 32 * 4 * height));
}

}  // namespace tandem::haar
