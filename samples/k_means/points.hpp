#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace k_means {

inline constexpr int dimensions = 16;
inline constexpr int centre_count = 64;
/// Right centres differ by less than this in each coordinate, also if their sums were floats.
inline constexpr float tolerance = 1e-3f;

struct alignas(16) Point {
    float at[dimensions];
};

/// Points in `centre_count` clusters, so far apart that rounding decides no point's centre. The first points are one
/// of each cluster, and the others follow in random order.
std::vector<Point> clustered_points(int count, std::uint32_t seed = 1);

/// The first `centre_count` points. Throws std::invalid_argument if there are fewer.
std::vector<Point> first_centres(std::span<const Point> points);

/// Moves each centre to the mean of the points that are nearest to it, by plain loops and with sums in double. The
/// first centre wins a tie, and one without points stays.
void step_plainly(std::span<const Point> points, std::span<Point> centres);

/// Whether the sizes are equal and all coordinates are within `tolerance`. A NaN agrees with nothing.
bool agree(std::span<const Point> a, std::span<const Point> b);

}  // namespace k_means
