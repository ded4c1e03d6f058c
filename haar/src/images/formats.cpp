#include "formats.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace tandem::haar {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::string_view format;
    /// The first bytes of the file; `?` stands for any byte.
    std::string_view pattern;
    /// Null for a format that is only known so that a refusal can name it.
    Decoder* decoder = nullptr;
};

// The first match counts.
constexpr Signature signatures[] = {
    {"JPEG", "\xff\xd8\xff", decode_jpeg},
    {"PNG", "\x89PNG\r\n\x1a\n", decode_png},
    {"PNM", "P1", decode_pnm},
    {"PNM", "P2", decode_pnm},
    {"PNM", "P3", decode_pnm},
    {"PNM", "P4", decode_pnm},
    {"PNM", "P5", decode_pnm},
    {"PNM", "P6", decode_pnm},
    {"PAM", "P7\n"},
    {"WebP", "RIFF????WEBP"},
    {"AVI", "RIFF????AVI "},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"BigTIFF", "II+\0"sv},
    {"BMP", "BM????\0\0\0\0"sv},
    {"GIF", "GIF8?a"},
    {"HEIC", "????ftyphei"},
    {"HEIC", "????ftyphev"},
    {"HEIF", "????ftypmif1"},
    {"AVIF", "????ftypavi"},
    {"MP4 or QuickTime", "????ftyp"},
    {"Matroska or WebM", "\x1a\x45\xdf\xa3"},
    {"Y4M", "YUV4MPEG2"},
    {"JPEG 2000", "????jP  \r\n"},
    {"JPEG XL", "????JXL \r\n"},
    {"JPEG XL", "\xff\x0a"},
    {"OpenEXR", "v/1\x01"},
    {"Photoshop", "8BPS"},
    {"PDF", "%PDF-"},
    {"SVG", "<svg"},
    {"HTML", "<!DOCTYPE html"},
    {"HTML", "<!doctype html"},
    {"HTML", "<html"},
};
static_assert(std::ranges::all_of(signatures, [](const Signature& s) { return s.pattern.size() <= signature_bytes; }));

struct Extension {
    std::string_view text;
    Encoder* encoder;
};

constexpr Extension extensions[] = {
    {".jpg", encode_jpeg}, {".jpeg", encode_jpeg}, {".png", encode_png},
    {".pgm", encode_pgm},  {".ppm", encode_ppm},   {".pnm", encode_ppm},
};

bool matches(std::string_view pattern, Bytes start) {
    const auto fits = [](char wanted, std::uint8_t byte) { return wanted == '?' || wanted == static_cast<char>(byte); };
    return start.size() >= pattern.size() && std::equal(pattern.begin(), pattern.end(), start.begin(), fits);
}

// std::tolower follows the program's locale, in which the lower case of I need not be i.
char ascii_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

Decoder& decoder_for(Bytes start) {
    if (start.empty()) throw Error("the file is empty");
    for (const Signature& signature : signatures) {
        if (!matches(signature.pattern, start)) continue;
        if (signature.decoder != nullptr) return *signature.decoder;
        throw Error("the file is " + std::string{signature.format} + ", and only JPEG, PNG and PNM are read");
    }
    throw Error("the file is not a JPEG, PNG or PNM picture");
}

Encoder* encoder_for(const std::filesystem::path& path) {
    std::string wanted = path.extension().string();
    std::ranges::transform(wanted, wanted.begin(), ascii_lower);
    for (const Extension& extension : extensions) {
        if (extension.text == wanted) return extension.encoder;
    }
    return nullptr;
}

}  // namespace tandem::haar
