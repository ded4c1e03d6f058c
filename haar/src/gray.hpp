#pragma once

#include <tandem/haar/image.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::haar {

/// Throws UsageError for a view with a negative size, no pixels, or rows that overlap.
void validate(ImageView image);

/// Writes the gray pixels of a valid view into rows that are `stride_bytes` apart.
void write_gray(ImageView image, std::uint8_t* gray, std::ptrdiff_t stride_bytes);

}  // namespace tandem::haar
