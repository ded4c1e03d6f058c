#pragma once

#include <tandem/haar/image.hpp>

#include <cstdint>

namespace tandem::haar {

/// The size that a file's header claims. Throws Error if it is empty or past a limit of image_file.hpp.
Size checked_size(std::int64_t width, std::int64_t height);

/// An `rgb` copy. Throws UsageError for a malformed view.
Image to_rgb(ImageView image);

}  // namespace tandem::haar
