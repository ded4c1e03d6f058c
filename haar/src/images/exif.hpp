#pragma once

#include "codecs.hpp"

#include <vector>

namespace tandem::haar {

/// How stored pixels become upright: first the transposition, then the mirrorings.
struct Orientation {
    bool transposes = false;
    bool mirrors_x = false;
    bool mirrors_y = false;
};

/// By the numbers of TIFF and EXIF, 1 to 8. Any other means upright.
Orientation orientation_of_code(std::uint32_t code);

/// With or without the label `Exif` before its TIFF header.
bool is_exif(Bytes data);

/// Data that is absent or damaged means upright, as the pixels are still good.
Orientation exif_orientation(Bytes exif);

/// Takes a JPEG's MPF block from its TIFF header on, and gives the length in bytes of each picture that it lists after
/// that JPEG itself: 0 where it does not say.
std::vector<std::uint32_t> mpf_lengths(Bytes mpf);

/// Takes a `gray` or `rgb` image that is not empty.
Image turn_upright(Image stored, Orientation orientation);

}  // namespace tandem::haar
