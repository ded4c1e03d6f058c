#pragma once

#include "boxes.hpp"
#include "dispatch.hpp"
#include "plan/plan.hpp"
#include "searchers.hpp"

#include <tandem/haar/detector.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tandem::haar {

/// The plan and the buffers for images of one size, with one set of options and devices.
///
/// The image goes in slabs from the top down. A GPU searches one while the host copies the next, and the host groups
/// the boxes of one while a GPU searches the next. A workspace that has thrown can only be destroyed, which waits.
class Workspace {
public:
    /// Only the model's part of `settings` counts. `runtime` and `model` must outlive the workspace.
    /// Throws as `choose_levels` and `choose_searchers` do.
    Workspace(Runtime& runtime, const ModelBuffers& model, const SearchSettings& settings, Size image,
              const DetectOptions& options, std::vector<DeviceInfo> devices);

    bool is_for(Size image, const DetectOptions& options, const std::vector<DeviceInfo>& devices) const;
    bool has_accelerator() const { return !searchers_.accelerators().empty(); }
    bool may_gain_from_a_cut() const;
    std::int64_t windows() const { return count_windows(plan_.levels); }
    /// About what it holds in host memory.
    std::int64_t bytes() const;

    /// With `gpu_stages`, only accelerators run that many stages, and the CPU runs the rest.
    DetectResult search(ImageView image, std::optional<int> gpu_stages);
    DetectResult search(const Buffer<std::uint8_t>& gray, std::optional<int> gpu_stages);

private:
    /// The work on one slab of the plan, and what comes of it.
    struct SlabWork {
        int image_rows;
        Bands bands;
        Event searched = {};
        Event finished = {};
        AppendList<Survivors> found;
        /// Only with stages left after the cut: what the search hands over to the CPU, and the CPU's work space.
        AppendList<Survivors> handed_over;
        Buffer<RowMask> rows;

        bool is_cut() const { return bands.settings.cut < bands.settings.stage_count; }
    };

    SearchInputs inputs(const Buffer<std::uint8_t>& gray) const { return {gray, tiles_, taps_, model_}; }
    std::int64_t units_of(DeviceSet chosen) const;
    bool needs_the_cpu() const;
    std::span<SlabWork> slabs_for(std::optional<int> gpu_stages);
    void write_pixels(ImageView image, Range image_rows);
    void dispatch(SlabWork& slab, const Buffer<std::uint8_t>& gray, std::optional<int> gpu_stages);
    DetectResult collect(std::span<const SlabWork> slabs, const Buffer<std::uint8_t>& gray);
    std::vector<DeviceWork> count_work(std::span<const SlabWork> slabs) const;

    Runtime& runtime_;
    const ModelBuffers& model_;
    Size image_;
    DetectOptions options_;
    std::vector<DeviceInfo> devices_;
    Searchers searchers_;
    Plan plan_;
    Buffer<std::uint8_t> pixels_;
    Buffer<Tile> tiles_;
    Buffer<Tap> taps_;
    std::vector<SlabWork> slabs_;
    /// All slabs as one, if the CPU has a part to play: devices end together best within one dispatch.
    std::optional<SlabWork> whole_;
    Queue queue_;
    /// The weights of one slab should not wait for the search of the next.
    Queue overtaking_queue_;
};

}  // namespace tandem::haar
