#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace heat {

/// A step turns a cell `c` into `c + rate * (the sum of its six neighbours - 6 * c)`.
inline constexpr float rate = 0.1f;
/// For a thousand steps, right results differ by less than this, however they order the sum and fuse multiply-adds.
inline constexpr float tolerance = 1e-5f;

/// Cell (x, y, z) is at `x + width * (y + height * z)`. Each side is at least 1, and the cells are counted in an int.
struct Extent {
    int width;
    int height;
    int depth;

    int cells() const { return width * height * depth; }
};

/// With `fixed`, the cells on the six faces keep their values. With `periodic`, opposite faces are neighbours.
enum class Boundary { fixed, periodic };

/// Random values between 0 and 1.
std::vector<float> first_field(Extent extent, std::uint32_t seed = 1);

/// The field after so many steps, by plain loops.
std::vector<float> diffuse_plainly(std::vector<float> field, Extent extent, Boundary boundary, int steps);

/// Whether the sizes are equal and all cells are within `tolerance`. A NaN agrees with nothing.
bool agree(std::span<const float> a, std::span<const float> b);

}  // namespace heat
