#include "plan/plan.hpp"

#include "limits.hpp"
#include "rounding.hpp"
#include "text.hpp"

#include <tandem/queues/error.hpp>

#include <algorithm>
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

/// Returns where they start.
int add_taps(Plan& plan, int level_length, int image_length) {
    const int first = static_cast<int>(plan.taps.size());
    for (int index = 0; index < level_length + Plan::spare_taps; ++index) {
        plan.taps.push_back(make_tap(index, level_length, image_length));
    }
    return first;
}

void pad_last_band(Plan& plan) {
    plan.tiles.resize(plan.band_windows.size() * plan.tiles_per_band);
}

void make_room_in_band(Plan& plan, int tiles) {
    if (plan.tiles.size() + tiles <= plan.band_windows.size() * plan.tiles_per_band) return;
    pad_last_band(plan);
    plan.band_windows.push_back(0);
}

void add_level(Plan& plan, int index, Size image, Size window, int tile_rows) {
    const Level& level = plan.levels[index];
    const int column_taps = add_taps(plan, level.size.width, image.width);
    const int row_taps = add_taps(plan, level.size.height, image.height);
    for (int row = 0; row < level.rows; row += tile_rows) {
        make_room_in_band(plan, divide_up(level.columns, Tile::max_columns));
        const int rows = std::min(tile_rows, level.rows - row);
        for (int column = 0; column < level.columns; column += Tile::max_columns) {
            const int columns = std::min(Tile::max_columns, level.columns - column);
            plan.tiles.push_back({.level = index,
                                  .step = level.step,
                                  .first_column = column,
                                  .first_row = row,
                                  .columns = columns,
                                  .rows = rows,
                                  .width = pixels_covered(columns, level.step, window.width),
                                  .height = pixels_covered(rows, level.step, window.height),
                                  .first_column_tap = column_taps + column * level.step,
                                  .first_row_tap = row_taps + row * level.step});
            plan.band_windows.back() += columns * rows;
        }
    }
}

}  // namespace

Plan make_plan(Size image, Size window, const DetectOptions& options, int tile_rows) {
    check_image_limits(image);
    Plan plan;
    plan.levels = choose_levels(image, window, options);
    check_window_limit(plan.levels);
    for (const Level& level : plan.levels) {
        plan.tiles_per_band = std::max(plan.tiles_per_band, divide_up(level.columns, Tile::max_columns));
    }
    // Coarse levels go first: their tiles hold the most objects and take longest, so they would make the worst tail.
    for (int index = static_cast<int>(plan.levels.size()) - 1; index >= 0; --index) {
        add_level(plan, index, image, window, tile_rows);
    }
    pad_last_band(plan);
    return plan;
}

}  // namespace tandem::haar
