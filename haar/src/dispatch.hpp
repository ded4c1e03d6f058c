#pragma once

#include "model/model.hpp"
#include "model/quick_model.hpp"
#include "plan/tile.hpp"
#include "search_job.hpp"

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

/// The buffers that a SearchJob points into.
struct SearchBuffers {
    Buffer<std::uint8_t> pixels;
    Buffer<Tile> tiles;
    Buffer<Tap> taps;
    Buffer<QuickStage> stages;
    Buffer<QuickNode> quick_nodes;
    Buffer<Node> exact_nodes;

    /// Dispatches a kernel that takes, after its own parameters, a view for each pointer of a SearchJob.
    template <class Grid, class Kernel, class... Arguments>
    Event dispatch(Queue& queue, const Grid& grid, const Kernel& kernel, const Arguments&... arguments) const {
        return queue.dispatch(grid, kernel, arguments..., reads(pixels), reads(tiles), reads(taps), reads(stages),
                              reads(quick_nodes), reads(exact_nodes));
    }
};

/// Runs the stages before the cut on all windows of the bands.
Event dispatch_search(Queue& queue, const Bands& bands, const SearchBuffers& buffers, DeviceSet devices,
                      AppendList<Survivors>& found);

/// Runs the stages from the cut on, on the CPU, for the survivors of a search of the same bands.
/// `rows` is work space: `tile_rows` masks for each of their tiles.
Event dispatch_finish(Queue& queue, const Bands& bands, const SearchBuffers& buffers,
                      const AppendList<Survivors>& survivors, Buffer<RowMask>& rows, AppendList<Survivors>& found);

}  // namespace tandem::haar
