// Each expression here is computed in the precision, and in the order, that OpenCV uses.
#include "plan/pyramid.hpp"

#include "limits.hpp"
#include "rounding.hpp"
#include "text.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace tandem::haar {
namespace {

void check_image_limits(Size image) {
    if (std::max(image.width, image.height) > limits::max_image_side ||
        std::int64_t{image.width} * image.height > limits::max_image_pixels) {
        throw Error("an image of " + to_string(image) + " is past the limit of " +
                    std::to_string(limits::max_image_pixels) + " pixels, or of " +
                    std::to_string(limits::max_image_side) + " on a side");
    }
}

void check_window_limit(const std::vector<Level>& levels) {
    std::int64_t windows = 0;
    // Rounded up to whole tiles and counting the taps, since those are what take memory.
    for (const Level& level : levels) {
        windows += std::int64_t{level.size.width + Tile::max_columns} * (level.size.height + Tile::max_columns) /
                   (level.step * level.step);
    }
    if (windows > limits::max_windows) {
        throw Error("the search is past the limit of " + std::to_string(limits::max_windows) +
                    " windows; raise the scale factor or the minimum size");
    }
}

Level make_level(float scale, Size image, Size window) {
    Level level;
    level.scale = scale;
    level.size = {round_to_int(image.width / scale), round_to_int(image.height / scale)};
    level.box = {round_to_int(window.width * scale), round_to_int(window.height * scale)};
    level.step = scale < 2 ? 2 : 1;
    return level;
}

std::vector<Level> levels_that_fit(Size image, Size window, double scale_factor) {
    std::vector<Level> levels;
    // NOLINTBEGIN(bugprone-float-loop-counter): OpenCV's scales are this running product, with its rounding.
    for (double scale = 1;
         std::rint(window.width * scale) <= image.width && std::rint(window.height * scale) <= image.height;
         scale *= scale_factor) {
        // NOLINTEND(bugprone-float-loop-counter)
        if (levels.size() == limits::max_scales) {
            throw Error("the scale factor is so close to 1 that it gives more than " +
                        std::to_string(limits::max_scales) + " scales");
        }
        levels.push_back(make_level(static_cast<float>(scale), image, window));
    }
    return levels;
}

/// If no box is within the limits, OpenCV searches for the one nearest to the smallest size.
std::vector<Level> keep_within(const std::vector<Level>& levels, Size smallest, Size largest) {
    std::vector<Level> kept;
    std::ranges::copy_if(levels, std::back_inserter(kept), [&](const Level& level) {
        return level.box.width >= smallest.width && level.box.height >= smallest.height &&
               level.box.width <= largest.width && level.box.height <= largest.height;
    });
    if (!kept.empty()) return kept;

    const auto distance = [&](const Level& level) {
        const std::int64_t across = smallest.width - level.box.width;
        const std::int64_t down = smallest.height - level.box.height;
        return across * across + down * down;
    };
    return {std::ranges::min(levels, {}, distance)};
}

/// OpenCV deals rows out in stripes, whose number depends on the first level. Its rounding can lose the last row.
void lay_grids(std::vector<Level>& levels, Size window) {
    constexpr int columns_per_stripe = 32;
    const int stripes = std::max(1, divide_up(levels.front().size.width - window.width + 1, columns_per_stripe));
    for (Level& level : levels) {
        const int across = std::max(0, level.size.width - window.width + 1);
        const int down = std::max(0, level.size.height - window.height + 1);
        const int rows_per_stripe = std::max(1, divide_up(down / level.step, stripes));
        level.columns = divide_up(across, level.step);
        level.rows = std::min(divide_up(down, level.step), stripes * rows_per_stripe);
    }
}

}  // namespace

std::vector<Level> choose_levels(Size image, Size window, const DetectOptions& options) {
    check_image_limits(image);
    std::vector<Level> levels = levels_that_fit(image, window, options.scale_factor);
    if (levels.empty()) return levels;
    const bool limited = options.max_size.width != 0 && options.max_size.height != 0;
    levels = keep_within(levels, options.min_size, limited ? options.max_size : image);
    check_window_limit(levels);
    lay_grids(levels, window);
    return levels;
}

std::int64_t count_windows(const std::vector<Level>& levels) {
    std::int64_t windows = 0;
    for (const Level& level : levels) windows += std::int64_t{level.columns} * level.rows;
    return windows;
}

Tap make_tap(int index, int level_length, int image_length) {
    const double ratio = 1 / (static_cast<double>(level_length) / image_length);
    const double position = std::clamp(ratio * (index + 0.5) - 0.5, 0.0, image_length - 1.0);
    const int first = std::min(static_cast<int>(position), image_length - 2);
    return Tap{first, round_to_int((position - first) * Tap::full_weight)};
}

}  // namespace tandem::haar
