#pragma once

#include "codecs.hpp"
#include "files.hpp"
#include "tiff.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace tandem::haar {

/// One picture of a file, not decoded yet. Any thread may decode it.
struct StoredPicture {
    const Decoder* decoder = nullptr;
    /// The pages of a TIFF share theirs.
    std::shared_ptr<const std::vector<std::uint8_t>> bytes{};
    /// One of `TiffPages::offsets`.
    std::uint64_t page = 0;

    Size measure() const { return page == 0 ? decoder->measure(*bytes) : measure_tiff_page(*bytes, page); }
    Image decode() const { return page == 0 ? decoder->decode(*bytes) : decode_tiff_page(*bytes, page); }
};

/// A network camera's stream starts with a boundary and a few lines about its first JPEG. This takes them from such a
/// file, and nothing from any other.
void skip_opening_boundary(InputFile& file);

/// Cuts a file into its pictures: the pages of a TIFF, or pictures that follow each other, as in Motion JPEG. It holds
/// two of the latter at most, and gives each without waiting for the next.
class PictureReader {
public:
    /// The file must outlive the reader.
    explicit PictureReader(InputFile& file) : file_(file) {}

    /// The first call gives a picture, and later ones nothing at the end. Throws Error for a fault that ends the file.
    std::optional<StoredPicture> next();

private:
    StoredPicture take();
    std::optional<StoredPicture> take_follower();
    bool skip_to_picture();
    void skip_film();
    void skip(std::uint64_t count);

    InputFile& file_;
    StoredPicture last_;
    TiffPages pages_;
    std::size_t next_page_ = 0;
    /// Since the last picture.
    std::uint64_t skipped_bytes_ = 0;
    /// Whether more than padding has been skipped since the last picture or part of one.
    bool is_in_other_data_ = false;
};

}  // namespace tandem::haar
