#include "formats.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace tandem::haar {
namespace {

using namespace std::string_view_literals;

constexpr Decoder jpeg{length_of_jpeg, measure_jpeg, decode_jpeg};
constexpr Decoder png{length_of_png, measure_png, decode_png};
constexpr Decoder webp{length_of_webp, measure_webp, decode_webp};
constexpr Decoder tiff{length_of_tiff, measure_tiff, decode_tiff};
constexpr Decoder bmp{length_of_bmp, measure_bmp, decode_bmp};
constexpr Decoder pnm{length_of_pnm, measure_pnm, decode_pnm};

enum class Content {
    picture,
    y4m,
    other_video,
    document,
    /// What macOS leaves beside `a.jpg`, as `._a.jpg`, on other systems' disks.
    attributes
};

struct Signature {
    std::string_view format;
    /// The first bytes of the file; `?` stands for any byte, and `_` for one that ends a word of a PNM's header.
    std::string_view pattern;
    Content content = Content::picture;
    /// Null for a format that is only known so that a refusal can name it.
    const Decoder* decoder = nullptr;
};

// The first match counts.
constexpr Signature signatures[] = {
    {"JPEG", "\xff\xd8\xff", Content::picture, &jpeg},
    {"PNG", "\x89PNG\r\n\x1a\n", Content::picture, &png},
    {"WebP", "RIFF????WEBP", Content::picture, &webp},
    {"Canon raw", "II*\0????CR"sv},
    {"TIFF", "II*\0"sv, Content::picture, &tiff},
    {"TIFF", "MM\0*"sv, Content::picture, &tiff},
    {"BigTIFF", "II+\0"sv, Content::picture, &tiff},
    {"BigTIFF", "MM\0+"sv, Content::picture, &tiff},
    {"BMP", "BM????\0\0\0\0"sv, Content::picture, &bmp},
    // Some writers sign the reserved bytes. The size of the header is small in any case.
    {"BMP", "BM?????????????\0\0\0"sv, Content::picture, &bmp},
    {"PNM", "P1_", Content::picture, &pnm},
    {"PNM", "P2_", Content::picture, &pnm},
    {"PNM", "P3_", Content::picture, &pnm},
    {"PNM", "P4_", Content::picture, &pnm},
    {"PNM", "P5_", Content::picture, &pnm},
    {"PNM", "P6_", Content::picture, &pnm},
    {"PAM", "P7\n"},
    {"PFM", "PF\n"},
    {"PFM", "Pf\n"},
    {"GIF", "GIF8?a"},
    {"HEIC", "????ftyphei"},
    {"HEIC", "????ftyphev"},
    {"HEIF", "????ftypmif1"},
    {"HEIF", "????ftypmsf1"},
    {"AVIF", "????ftypavi"},
    {"Canon raw", "????ftypcrx "},
    {"JPEG 2000", "????jP  \r\n"},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"JPEG XL", "????JXL \r\n"},
    {"JPEG XL", "\xff\x0a"},
    {"OpenEXR", "v/1\x01"},
    {"Radiance HDR", "#?RADIANCE"},
    {"Sun raster", "\x59\xa6\x6a\x95"},
    {"QOI", "qoif"},
    {"Photoshop", "8BPS"},
    {"Y4M", "YUV4MPEG2", Content::y4m},
    {"AVI", "RIFF????AVI ", Content::other_video},
    {"MP4 or QuickTime", "????ftyp", Content::other_video},
    {"Matroska or WebM", "\x1a\x45\xdf\xa3", Content::other_video},
    {"PDF", "%PDF-", Content::document},
    {"SVG", "<svg", Content::document},
    {"XML", "<?xml", Content::document},
    {"HTML", "<!DOCTYPE html", Content::document},
    {"HTML", "<!doctype html", Content::document},
    {"HTML", "<html", Content::document},
    {"AppleDouble", "\0\x05\x16\x07"sv, Content::attributes},
};
static_assert(std::ranges::all_of(signatures, [](const Signature& s) { return s.pattern.size() <= signature_bytes; }));

struct Extension {
    std::string_view text;
    /// Null for a format that is read but not written.
    Encoder* encoder = nullptr;
};

constexpr Extension extensions[] = {
    {".jpg", encode_jpeg},
    {".jpeg", encode_jpeg},
    {".png", encode_png},
    {".pgm", encode_pgm},
    {".ppm", encode_ppm},
    {".pnm", encode_ppm},
    {".pbm"},
    {".webp"},
    {".tif"},
    {".tiff"},
    {".bmp"},
};

bool fits(char wanted, std::uint8_t byte) {
    if (wanted == '_') return " \t\n\v\f\r#"sv.find(static_cast<char>(byte)) != std::string_view::npos;
    return wanted == '?' || wanted == static_cast<char>(byte);
}

bool matches(const Signature& signature, Bytes start) {
    const std::string_view pattern = signature.pattern;
    return start.size() >= pattern.size() && std::equal(pattern.begin(), pattern.end(), start.begin(), fits);
}

const Signature* signature_of(Bytes start) {
    const Signature* const found =
        std::ranges::find_if(signatures, [start](const Signature& signature) { return matches(signature, start); });
    return found != std::end(signatures) ? found : nullptr;
}

// std::tolower follows the program's locale, in which the lower case of I need not be i.
char ascii_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

const Extension* extension_of(const std::filesystem::path& path) {
    std::string wanted = path.extension().string();
    std::ranges::transform(wanted, wanted.begin(), ascii_lower);
    const Extension* const found = std::ranges::find(extensions, wanted, &Extension::text);
    return found != std::end(extensions) ? found : nullptr;
}

}  // namespace

const Decoder& decoder_for(Bytes start) {
    if (start.empty()) throw Error("the file is empty");
    const Signature* const signature = signature_of(start);
    if (signature == nullptr) throw Error("the file is not a JPEG, PNG, WebP, TIFF, BMP or PNM picture");
    if (signature->decoder != nullptr) return *signature->decoder;

    const std::string opening = "the file is " + std::string{signature->format};
    switch (signature->content) {
        case Content::y4m: throw Error(opening + " video, not a single picture");
        case Content::other_video:
            throw Error(
                opening +
                ", and video is read only as bare Motion JPEG or as Y4M, which ffmpeg writes with -f yuv4mpegpipe");
        default: throw Error(opening + ", and only JPEG, PNG, WebP, TIFF, BMP and PNM are read");
    }
}

bool is_y4m(Bytes start) {
    const Signature* const signature = signature_of(start);
    return signature != nullptr && signature->content == Content::y4m;
}

bool is_picture(Bytes start) {
    const Signature* const signature = signature_of(start);
    return signature != nullptr && signature->content == Content::picture;
}

bool is_read_by(const Decoder& decoder, Bytes start) {
    return std::ranges::any_of(signatures, [&](const Signature& signature) {
        return signature.decoder == &decoder && matches(signature, start);
    });
}

bool is_meant_as_picture(const std::filesystem::path& path, Bytes start) {
    if (const Signature* const signature = signature_of(start)) {
        if (signature->content == Content::picture) return true;
        if (signature->content == Content::attributes) return false;
    }
    return extension_of(path) != nullptr;
}

Encoder* encoder_for(const std::filesystem::path& path) {
    const Extension* const extension = extension_of(path);
    return extension != nullptr ? extension->encoder : nullptr;
}

}  // namespace tandem::haar
