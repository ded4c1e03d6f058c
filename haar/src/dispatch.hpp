#pragma once

#include "model/model.hpp"
#include "model/quick_model.hpp"
#include "plan/tile.hpp"
#include "search_job.hpp"
#include "tuning.hpp"
#include "workgroup/scratch.hpp"

#include <tandem/runtime/append_list.hpp>
#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/queue.hpp>

#include <cstdint>

namespace tandem::haar {

/// What the detector's kernels know of their dispatch. A slice of its grid is a band.
struct Bands {
    SearchSettings settings;
    Range range;

    TANDEM_INLINE int first_tile_of(Index slice) const {
        return static_cast<int>(range.first + slice) * settings.tiles_per_band;
    }
};

/// A model, where devices can read it.
struct ModelBuffers {
    Buffer<QuickStage> stages;
    Buffer<QuickNode> quick_nodes;
    Buffer<StumpBatch> stump_batches;
    Buffer<Node> exact_nodes;
};

/// The buffers that a SearchJob points into.
struct SearchInputs {
    const Buffer<std::uint8_t>& pixels;
    const Buffer<Tile>& tiles;
    const Buffer<Tap>& taps;
    const ModelBuffers& model;

    /// Dispatches a kernel that takes, after its own parameters, a view for each pointer of a SearchJob.
    template <class Grid, class Kernel, class... Arguments>
    Event dispatch(Queue& queue, const SearchSettings& settings, const Grid& grid, const Kernel& kernel,
                   const Arguments&... arguments) const {
        return queue.dispatch(grid, kernel, arguments..., reads(pixels, Range{0, settings.pixel_count}), reads(tiles),
                              reads(taps), reads(model.stages), reads(model.quick_nodes), reads(model.stump_batches),
                              reads(model.exact_nodes));
    }
};

/// A workgroup for each tile, with the scratch that it needs on an accelerator.
inline auto workgroup_grid(int tiles_per_slice, Index slices, const SearchSettings& settings, DeviceSet devices) {
    return Grid{tiles_per_slice * tuning::workgroup_items, slices}
        .workgroup(tuning::workgroup_items, 1)
        .scratch(devices != DeviceSet{cpu_device} ? workgroup::Scratch::bytes(settings) : 0);
}

/// Writes some rows of the image to the same rows of `pixels`, in gray, on the CPU.
Event dispatch_gray(Queue& queue, ImageView image, Range image_rows, Buffer<std::uint8_t>& pixels);

/// Runs the stages before the cut on all windows of the bands.
Event dispatch_search(Queue& queue, const Bands& bands, const SearchInputs& inputs, DeviceSet devices,
                      AppendList<Survivors>& found);

/// Runs the stages from the cut on, on the CPU, for the survivors of a search of the same bands.
/// `rows` is work space: `Tile::max_rows` masks for each of their tiles.
Event dispatch_finish(Queue& queue, const Bands& bands, const SearchInputs& inputs,
                      const AppendList<Survivors>& survivors, Buffer<RowMask>& rows, AppendList<Survivors>& found);

}  // namespace tandem::haar
