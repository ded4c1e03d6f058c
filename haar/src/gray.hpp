#pragma once

#include <tandem/haar/image.hpp>

#include <cstdint>

namespace tandem::haar {

/// Throws UsageError for a view with a negative size, no pixels, or rows that overlap.
void validate(ImageView image);

/// Writes the gray pixels of a valid view with no padding between rows.
void write_gray(ImageView image, std::uint8_t* gray);

}  // namespace tandem::haar
