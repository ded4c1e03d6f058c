#pragma once

#include "model/model.hpp"
#include "model/quick_model.hpp"
#include "model/reference.hpp"
#include "plan/tile.hpp"

#include <tandem/devices/kernel.hpp>

#include <cstdint>
#include <vector>

namespace tandem::haar {

/// The numbers that describe the search of one image.
struct SearchSettings {
    Trees trees = Trees::haar_stumps;
    Size window;
    /// Both for a step of 1, then of 2.
    TableLayout layouts[2];
    int tile_rows[2] = {};
    int image_width = 0;
    /// The pixels, from the top of the image, that may be read.
    int pixel_count = 0;
    int tiles_per_band = 0;
    int stage_count = 0;
    /// A search runs the stages before this one, and whoever finishes its survivors runs the rest.
    int cut = 0;
    /// Which of its SIMD versions the CPU runs.
    int cpu_version = 0;
    /// `QuickModel::has_large_features`.
    bool has_large_features = false;
    /// `QuickModel::pieces`, which only the CPU reads.
    const std::vector<Piece>* pieces = nullptr;
};

/// All that a device needs to search tiles, in that device's memory.
struct SearchJob : SearchSettings {
    const std::uint8_t* pixels = nullptr;
    const Tile* tiles = nullptr;
    const Tap* taps = nullptr;
    const QuickStage* stages = nullptr;
    const QuickNode* quick_nodes = nullptr;
    const StumpBatch* stump_batches = nullptr;
    const Node* exact_nodes = nullptr;

    /// These two choose without an index, which would make a GPU keep the whole job in memory, not in registers.
    TANDEM_INLINE TableLayout layout(const Tile& tile) const { return tile.step == 1 ? layouts[0] : layouts[1]; }
    TANDEM_INLINE int most_rows(const Tile& tile) const { return tile.step == 1 ? tile_rows[0] : tile_rows[1]; }

    TANDEM_INLINE const QuickStage* stages_for(const Tile& tile) const {
        return stages + (tile.step - 1) * stage_count;
    }
    TANDEM_INLINE Reference reference(const TableLayout& tables) const {
        return {trees == Trees::lbp ? FeatureType::lbp : FeatureType::haar, exact_nodes, tables};
    }
};

}  // namespace tandem::haar
