#pragma once

#include "model/model.hpp"
#include "model/quick_model.hpp"
#include "plan/tile.hpp"

#include <tandem/devices/kernel.hpp>

#include <cstdint>

namespace tandem::haar {

/// The numbers that describe the search of one image.
struct SearchSettings {
    /// Bytes past the image's last pixel that SIMD code may read.
    static constexpr int spare_pixels = 64;

    int image_width = 0;
    Size window;
    TableLayout layouts[2];
    int tile_rows = 0;
    int tiles_per_band = 0;
    int stage_count = 0;
    /// A search runs the stages before this one, and whoever finishes its survivors runs the rest.
    int cut = 0;
};

/// All that a device needs to search tiles, in that device's memory.
struct SearchJob : SearchSettings {
    const std::uint8_t* pixels = nullptr;
    const Tile* tiles = nullptr;
    const Tap* taps = nullptr;
    const QuickStage* stages = nullptr;
    const QuickNode* quick_nodes = nullptr;
    const Node* exact_nodes = nullptr;

    /// Chosen without an index, which would make a GPU keep the whole job in memory rather than in registers.
    TANDEM_INLINE TableLayout layout(const Tile& tile) const { return tile.step == 1 ? layouts[0] : layouts[1]; }
    TANDEM_INLINE const QuickStage* stages_for(const Tile& tile) const {
        return stages + (tile.step - 1) * stage_count;
    }
};

}  // namespace tandem::haar
