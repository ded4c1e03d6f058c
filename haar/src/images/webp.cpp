#include "codecs.hpp"
#include "pixels.hpp"

#include <tandem/queues/error.hpp>

#include <webp/decode.h>

#include <new>
#include <string>

namespace tandem::haar {
namespace {

[[noreturn]] void refuse_webp(const std::string& reason) {
    throw Error("cannot decode the WebP: " + reason);
}

void check(VP8StatusCode status) {
    switch (status) {
        case VP8_STATUS_OK: return;
        case VP8_STATUS_OUT_OF_MEMORY: throw std::bad_alloc{};
        case VP8_STATUS_NOT_ENOUGH_DATA: refuse_webp("it is truncated");
        case VP8_STATUS_UNSUPPORTED_FEATURE: refuse_webp("it uses a feature that libwebp lacks");
        default: refuse_webp("its data is damaged");
    }
}

}  // namespace

Size measure_webp(Bytes file) {
    WebPBitstreamFeatures features{};
    check(WebPGetFeatures(file.data(), file.size(), &features));
    if (features.has_animation != 0) refuse_webp("it is an animation, and only still pictures are read");
    return checked_size(features.width, features.height);
}

Image decode_webp(Bytes file) {
    Image image{measure_webp(file), PixelFormat::rgb};
    WebPDecoderConfig config{};
    if (WebPInitDecoderConfig(&config) == 0) refuse_webp("libwebp did not start");
    config.output.colorspace = MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA.rgba = image.row(0);
    config.output.u.RGBA.stride = static_cast<int>(image.stride_bytes());
    config.output.u.RGBA.size = image.stride_bytes() * image.height();
    check(WebPDecode(file.data(), file.size(), &config));
    return image;
}

}  // namespace tandem::haar
