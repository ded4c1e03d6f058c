#include <tandem/haar/image_file.hpp>

#include "files.hpp"
#include "formats.hpp"
#include "gray.hpp"
#include "pixels.hpp"

#include <tandem/queues/error.hpp>

namespace tandem::haar {

Image decode_image(std::span<const std::uint8_t> file) {
    return decoder_for(file).decode(file);
}

Image read_image(const std::filesystem::path& path) {
    try {
        InputFile file{path};
        // The format comes first, so that a film is not read to its end only to be refused.
        const Decoder& decoder = decoder_for(file.start(signature_bytes));
        return decoder.decode(file.take_whole(max_file_bytes));
    } catch (const Error& error) {
        throw Error(path.string() + ": " + error.what());
    }
}

bool has_writable_extension(const std::filesystem::path& path) {
    return encoder_for(path) != nullptr;
}

void write_image(const std::filesystem::path& path, ImageView image) {
    Encoder* const encode = encoder_for(path);
    if (encode == nullptr) throw UsageError(path.string() + ": the name must end in .jpg, .png, .pgm or .ppm");
    validate(image);
    if (image.width == 0 || image.height == 0) throw UsageError(path.string() + ": an empty image cannot be written");

    const bool is_encodable = image.format == PixelFormat::gray || image.format == PixelFormat::rgb;
    try {
        ReplacementFile file{path};
        encode(is_encodable ? image : to_rgb(image).view(), file.stream());
        file.commit();
    } catch (const Error& error) {
        throw Error(path.string() + ": " + error.what());
    }
}

}  // namespace tandem::haar
