#pragma once

#include <cstddef>
#include <cstdint>

/// Past any of these, the detector refuses with an Error that names the limit.
namespace tandem::haar::limits {

/// A window has a one-pixel border that its contrast leaves out, and needs a pixel inside.
inline constexpr int min_window_side = 3;
/// The squares of a window's pixels then add up to less than 2^31.
inline constexpr int max_window_side = 180;
/// 25 times the largest stock model. It bounds the numbers of stages and nodes too.
inline constexpr std::size_t max_model_bytes = std::size_t{64} << 20;
/// Trees are evaluated by recursion.
inline constexpr int max_tree_nodes = 256;
/// A pixel's index along one axis shares 32 bits with a sampling weight.
inline constexpr int max_image_side = 1 << 20;
/// A pixel's index in the image fits an int.
inline constexpr std::int64_t max_image_pixels = 1 << 30;
inline constexpr int max_scales = 10'000;
/// Over all scales. It bounds the plan's memory, and keeps its indices inside an int.
inline constexpr std::int64_t max_windows = std::int64_t{1} << 34;
/// The windows that pass every stage. Grouping that many takes about 1 GB.
inline constexpr std::int64_t max_raw_boxes = 1 << 24;

}  // namespace tandem::haar::limits
