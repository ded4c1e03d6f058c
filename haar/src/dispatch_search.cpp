#include "cpu/simd_search.hpp"
#include "dispatch.hpp"
#include "tuning.hpp"
#include "workgroup/tile_search.hpp"

#include <tandem/runtime/task_options.hpp>
#include <tandem/scheduler/policy.hpp>

namespace tandem::haar {
namespace {

/// A kernel for each kind of tree keeps the registers that one needs from spilling those of another.
template <Trees trees>
struct SearchBands {
    static constexpr bool skips_first_check = true;
    static constexpr int max_workgroup_size = tuning::register_items;

    Bands bands;

    /// A workgroup takes one tile.
    template <class... Views>
    TANDEM_KERNEL void operator()(Group<2>& group, const Appender<Survivors>& found, const Views&... views) const {
        SearchJob job{bands.settings, views.data()...};
        job.trees = trees;  // As a constant.
        workgroup::TileSearch<trees>{group, job, bands.first_tile_of(group[1]) + static_cast<int>(group[0])}.run(found);
    }

    template <class... Views>
    void cpu(const Chunk& chunk, const Appender<Survivors>& found, const Views&... views) const {
        const SearchJob job{bands.settings, views.data()...};
        const int first_tile = bands.first_tile_of(chunk.slices.first);
        for (const Survivors& row : cpu::search(job, first_tile, bands.first_tile_of(chunk.slices.last)))
            found.push(row);
    }
};

}  // namespace

Event dispatch_search(Queue& queue, const Bands& bands, const SearchInputs& inputs, DeviceSet devices,
                      AppendList<Survivors>& found) {
    const auto grid = workgroup_grid(bands.settings.tiles_per_band, bands.range.size(), bands.settings, devices);
    // No GPU can join a search that was planned for the CPU alone. But it could take the next, and only a kernel that
    // is open to GPUs counts toward starting them.
    const bool is_for_cpu = devices == DeviceSet{cpu_device};
    const std::shared_ptr<const Policy> policy = is_for_cpu ? one_device(cpu_device) : nullptr;
    const auto dispatch = [&](const auto& kernel) {
        // The hint keeps the times of different cuts apart in the cost model.
        return inputs.dispatch(queue, bands.settings, grid, kernel, appends(found),
                               on(is_for_cpu ? DeviceSet::all() : devices), with_policy(policy),
                               work(bands.settings.cut), named("haar search"));
    };
    if (bands.settings.trees == Trees::haar_stumps) return dispatch(SearchBands<Trees::haar_stumps>{bands});
    if (bands.settings.trees == Trees::haar) return dispatch(SearchBands<Trees::haar>{bands});
    return dispatch(SearchBands<Trees::lbp>{bands});
}

}  // namespace tandem::haar
