#include "workspace.hpp"

#include "cpu/stream_copy.hpp"
#include "tuning.hpp"
#include "weighing.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace tandem::haar {
namespace {

/// A search never has more than a few tasks for each slab on its queue.
constexpr QueueOptions small_ring{.capacity = 32};

}  // namespace

Workspace::Workspace(Runtime& runtime, const ModelBuffers& model, const SearchSettings& settings, Size image,
                     const DetectOptions& options, std::vector<DeviceInfo> devices)
    : runtime_(runtime),
      model_(model),
      image_(image),
      options_(options),
      devices_(std::move(devices)),
      queue_(runtime, small_ring),
      overtaking_queue_(runtime, {.capacity = small_ring.capacity, .priority = Priority::high}) {
    std::vector<Level> levels = choose_levels(image, settings.window, options);
    searchers_ = choose_searchers(devices_, settings, count_windows(levels), options.gpu_stages.has_value());
    const int pixels = image.width * image.height;
    const int slabs = has_accelerator() ? std::clamp(pixels / tuning::least_slab_pixels, 1, tuning::most_slabs) : 1;
    plan_ = make_plan(image, settings.window, std::move(levels), searchers_.tile_rows, slabs);

    pixels_ = Buffer<std::uint8_t>{runtime, pixels};
    tiles_ = Buffer<Tile>{runtime, std::span<const Tile>{plan_.tiles}};
    taps_ = Buffer<Tap>{runtime, std::span<const Tap>{plan_.taps}};
    const auto make_work = [&](const Slab& slab) {
        SlabWork work{.image_rows = slab.image_rows,
                      .bands = {settings, slab.bands},
                      .found = AppendList<Survivors>{runtime, Placement::zero_copy},
                      .handed_over = AppendList<Survivors>{runtime, Placement::zero_copy},
                      .rows = Buffer<RowMask>{runtime, slab.bands.size() * plan_.tiles_per_band * Tile::max_rows}};
        std::ranges::copy(searchers_.tile_rows, work.bands.settings.tile_rows);
        work.bands.settings.image_width = image.width;
        work.bands.settings.pixel_count = image.width * slab.image_rows;
        work.bands.settings.tiles_per_band = plan_.tiles_per_band;
        return work;
    };
    std::ranges::transform(plan_.slabs, std::back_inserter(slabs_), make_work);
    if (slabs_.size() > 1 && needs_the_cpu()) whole_ = make_work({{0, plan_.band_count()}, image.height});
}

std::int64_t Workspace::units_of(DeviceSet chosen) const {
    std::int64_t units = 0;
    for (const DeviceInfo& device : devices_) units += chosen.contains(device.id) ? device.compute_units : 0;
    return units;
}

bool Workspace::needs_the_cpu() const {
    return searchers_.devices.contains(cpu_device) &&
           windows() > units_of(searchers_.accelerators()) * tuning::most_windows_per_unit_in_slabs;
}

bool Workspace::may_gain_from_a_cut() const {
    return windows() > 0 && has_accelerator() &&
           units_of(searchers_.accelerators()) <= units_of({cpu_device}) * tuning::most_units_per_thread_for_cut;
}

std::span<Workspace::SlabWork> Workspace::slabs_for(std::optional<int> gpu_stages) {
    return whole_ && !gpu_stages ? std::span<SlabWork>{&*whole_, 1} : slabs_;
}

bool Workspace::is_for(Size image, const DetectOptions& options, const std::vector<DeviceInfo>& devices) const {
    return image == image_ && options == options_ &&
           std::ranges::equal(devices, devices_, {}, &DeviceInfo::id, &DeviceInfo::id);
}

std::int64_t Workspace::bytes() const {
    // The plan is there twice: as it was made, and in buffers.
    return pixels_.size() +
           2 * static_cast<std::int64_t>(std::span{plan_.tiles}.size_bytes() + std::span{plan_.taps}.size_bytes());
}

DetectResult Workspace::search(ImageView image, std::optional<int> gpu_stages) {
    int rows_written = 0;
    for (SlabWork& slab : slabs_for(gpu_stages)) {
        write_pixels(image, {std::exchange(rows_written, slab.image_rows), slab.image_rows});
        dispatch(slab, pixels_, gpu_stages);
    }
    return collect(slabs_for(gpu_stages), pixels_);
}

DetectResult Workspace::search(const Buffer<std::uint8_t>& gray, std::optional<int> gpu_stages) {
    for (SlabWork& slab : slabs_for(gpu_stages)) dispatch(slab, gray, gpu_stages);
    return collect(slabs_for(gpu_stages), gray);
}

void Workspace::write_pixels(ImageView image, Range image_rows) {
    const bool is_small = image_rows.size() * image.width <= tuning::most_pixels_for_one_thread;
    if (image.format != PixelFormat::gray || !has_accelerator() || !is_small)
        return dispatch_gray(queue_, image, image_rows, pixels_).wait();
    // A plain copy keeps ahead of a GPU, and is over soon after other threads would have woken.
    cpu::stream_rows(image.row(static_cast<int>(image_rows.first)), image.stride_bytes, image.width,
                     static_cast<int>(image_rows.size()), pixels_.overwrite(image_rows.scaled(image.width)).data());
}

void Workspace::dispatch(SlabWork& slab, const Buffer<std::uint8_t>& gray, std::optional<int> gpu_stages) {
    slab.bands.settings.cut = gpu_stages.value_or(slab.bands.settings.stage_count);
    const DeviceSet devices = gpu_stages ? searchers_.accelerators() : searchers_.devices;
    slab.found.clear();
    if (!slab.is_cut()) {
        slab.finished = slab.searched = dispatch_search(queue_, slab.bands, inputs(gray), devices, slab.found);
        return;
    }
    slab.handed_over.clear();
    slab.searched = dispatch_search(queue_, slab.bands, inputs(gray), devices, slab.handed_over);
    slab.finished = dispatch_finish(queue_, slab.bands, inputs(gray), slab.handed_over, slab.rows, slab.found);
}

DetectResult Workspace::collect(std::span<const SlabWork> slabs, const Buffer<std::uint8_t>& gray) {
    Boxes boxes{plan_, image_, options_};
    // The host groups the boxes of one slab while those of the next are weighed.
    std::optional<Weighing> weighed;
    const auto add_weighed = [&](std::optional<Weighing> next) {
        if (weighed) {
            const HostAccess<const double> weights = weighed->weights();
            boxes.add(weighed->rows(), weights);
        }
        weighed = std::move(next);
    };
    for (const SlabWork& slab : slabs) {
        slab.finished.wait();
        const HostAccess<const Survivors> found = slab.found.read();
        boxes.count(found);
        if (!options_.with_weights || found.empty()) {
            boxes.add(found, {});
            continue;
        }
        add_weighed(Weighing{runtime_,
                             overtaking_queue_,
                             slab.bands.settings,
                             inputs(gray),
                             searchers_.devices,
                             {found.begin(), found.end()}});
    }
    add_weighed(std::nullopt);
    DetectResult result = boxes.finish();
    result.devices = count_work(slabs);
    return result;
}

std::vector<DeviceWork> Workspace::count_work(std::span<const SlabWork> slabs) const {
    std::int64_t windows[DeviceSet::capacity] = {};
    for (const SlabWork& slab : slabs) {
        const auto band_windows = plan_.band_windows.begin() + slab.bands.range.first;
        for (const auto& [device, slices] : slab.searched.chunks()) {
            windows[device] = std::accumulate(band_windows + slices.first, band_windows + slices.last, windows[device]);
        }
        if (!slab.is_cut()) continue;
        for (const Survivors& row : slab.handed_over.read()) windows[cpu_device] += std::popcount(row.columns);
    }

    std::vector<DeviceWork> work;
    // The CPU finishes after a cut even if the runtime's list leaves it out.
    if (std::ranges::any_of(slabs, &SlabWork::is_cut) && devices_.front().id != cpu_device) {
        work.push_back({"cpu", windows[cpu_device]});
    }
    for (const DeviceInfo& device : devices_) work.push_back({device.name, windows[device.id]});
    return work;
}

}  // namespace tandem::haar
