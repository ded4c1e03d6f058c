#include <tandem/haar/detector.hpp>

#include "boxes.hpp"
#include "dispatch.hpp"
#include "gray.hpp"
#include "model/quick_model.hpp"
#include "plan/plan.hpp"
#include "searchers.hpp"
#include "text.hpp"
#include "tuning.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/stage_cut.hpp>
#include <tandem/scheduler/policy.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace tandem::haar {
namespace {

template <class T>
Buffer<T> to_buffer(Runtime& runtime, const std::vector<T>& values) {
    return Buffer<T>{runtime, std::span<const T>{values}};
}

/// What a plan is made for.
struct Request {
    Size image;
    DetectOptions options;
    DeviceSet devices;

    friend bool operator==(const Request&, const Request&) = default;
};

/// Bands that are dispatched together, and what comes of them.
struct Slab {
    Bands bands;
    Event searched;
    AppendList<Survivors> found;
    /// Only with stages left after the cut: what the search hands over to the CPU, and the CPU's work space.
    AppendList<Survivors> handed_over;
    Buffer<RowMask> rows;
};

}  // namespace

class Detector::Search {
public:
    Search(Runtime& runtime, std::shared_ptr<const Model> model)
        : runtime_(runtime),
          model_(std::move(model)),
          queue_(runtime),
          stage_cut_(runtime, static_cast<int>(model_->stages.size())) {
        const QuickModel quick = compile(*model_);
        settings_ = {.window = model_->window,
                     .layouts = {quick.layouts[0], quick.layouts[1]},
                     .stage_count = static_cast<int>(model_->stages.size())};
        buffers_.stages = to_buffer(runtime, quick.stages);
        buffers_.quick_nodes = to_buffer(runtime, quick.nodes);
        buffers_.exact_nodes = to_buffer(runtime, model_->nodes);
    }

    DetectResult detect(ImageView image, const DetectOptions& options) {
        // Only a cut is worth waiting for GPUs that are still starting.
        const std::vector<DeviceInfo> devices = options.gpu_stages ? runtime_.devices() : runtime_.started_devices();
        Request request{image.size(), options, {}};
        for (const DeviceInfo& device : devices) request.devices.insert(device.id);
        if (request != planned_) {
            planned_.reset();
            make_plan_for(request, devices);
            planned_ = request;
        }

        if (plan_.band_count() > 0) search(image, options.gpu_stages);

        std::vector<Survivors> found;
        for (const Slab& slab : slabs_[cpu_finishes()]) {
            const HostAccess<const Survivors> rows = slab.found.read();
            found.insert(found.end(), rows.begin(), rows.end());
        }
        return {to_detections(found, plan_, image.size(), options.min_neighbors), count_work(devices)};
    }

private:
    bool cpu_finishes() const { return settings_.cut < settings_.stage_count; }

    void make_plan_for(const Request& request, const std::vector<DeviceInfo>& devices) {
        settings_.cut = request.options.gpu_stages.value_or(settings_.stage_count);
        if (settings_.cut > settings_.stage_count) {
            throw UsageError("cannot run " + std::to_string(settings_.cut) + " stages on the GPU: the cascade has " +
                             std::to_string(settings_.stage_count));
        }
        searchers_ = choose_searchers(devices, settings_, request.options.gpu_stages.has_value());
        settings_.tile_rows = searchers_.tile_rows;
        plan_ = make_plan(request.image, model_->window, request.options, settings_.tile_rows);
        settings_.image_width = request.image.width;
        settings_.tiles_per_band = plan_.tiles_per_band;

        const Index pixel_bytes = Index{request.image.width} * request.image.height + SearchSettings::spare_pixels;
        buffers_.pixels = Buffer<std::uint8_t>{runtime_, pixel_bytes};
        buffers_.tiles = to_buffer(runtime_, plan_.tiles);
        buffers_.taps = to_buffer(runtime_, plan_.taps);
        for (std::vector<Slab>& slabs : slabs_) slabs.clear();
    }

    void search(ImageView image, std::optional<int> gpu_stages) {
        // An accelerator that has started may still be left out for its lack of scratch.
        const DeviceSet accelerators = searchers_.devices.without(cpu_device);
        CutRun run;
        // A policy with fixed shares is the user's own choice of devices, which a cut would overrule.
        if (!gpu_stages && !accelerators.empty() && runtime_.policy().rebalances()) {
            run = stage_cut_.begin(std::accumulate(plan_.band_windows.begin(), plan_.band_windows.end(), 0.0));
            gpu_stages = run.cut();
        }
        settings_.cut = gpu_stages.value_or(settings_.stage_count);
        std::vector<Slab>& slabs = slabs_[cpu_finishes()];
        if (slabs.empty()) slabs = make_slabs();

        upload(image);
        for (Slab& slab : slabs) dispatch(slab, gpu_stages ? accelerators : searchers_.devices);
        queue_.wait();
        run.finish();
    }

    std::vector<Slab> make_slabs() const {
        const Index bands = plan_.band_count();
        const Index count = std::min<Index>(bands, cpu_finishes() ? tuning::slabs_per_cut : 1);
        std::vector<Slab> slabs;
        for (Index index = 0; index < count; ++index) {
            Slab& slab = slabs.emplace_back();
            slab.bands = {settings_, {bands * index / count, bands * (index + 1) / count}};
            slab.found = AppendList<Survivors>{runtime_, Placement::zero_copy};
            if (!cpu_finishes()) continue;
            slab.handed_over = AppendList<Survivors>{runtime_, Placement::zero_copy};
            slab.rows = Buffer<RowMask>{runtime_, slab.bands.range.size() * plan_.tiles_per_band * settings_.tile_rows};
        }
        return slabs;
    }

    void upload(ImageView image) {
        const HostAccess<std::uint8_t> pixels = buffers_.pixels.overwrite();
        write_gray(image, pixels.data());
        std::fill(pixels.end() - SearchSettings::spare_pixels, pixels.end(), 0);
    }

    void dispatch(Slab& slab, DeviceSet devices) {
        slab.bands.settings.cut = settings_.cut;
        slab.found.clear();
        if (!cpu_finishes()) {
            slab.searched = dispatch_search(queue_, slab.bands, buffers_, devices, slab.found);
            return;
        }
        slab.handed_over.clear();
        slab.searched = dispatch_search(queue_, slab.bands, buffers_, devices, slab.handed_over);
        dispatch_finish(queue_, slab.bands, buffers_, slab.handed_over, slab.rows, slab.found);
    }

    std::vector<DeviceWork> count_work(const std::vector<DeviceInfo>& devices) const {
        std::int64_t windows[DeviceSet::capacity] = {};
        for (const Slab& slab : slabs_[cpu_finishes()]) {
            const auto band_windows = plan_.band_windows.begin() + slab.bands.range.first;
            for (const auto& [device, slices] : slab.searched.chunks()) {
                windows[device] =
                    std::accumulate(band_windows + slices.first, band_windows + slices.last, windows[device]);
            }
            if (!cpu_finishes()) continue;
            for (const Survivors& row : slab.handed_over.read()) windows[cpu_device] += std::popcount(row.columns);
        }

        std::vector<DeviceWork> work;
        // The CPU finishes after a cut even if the runtime's list leaves it out.
        if (cpu_finishes() && devices.front().id != cpu_device) work.push_back({"cpu", windows[cpu_device]});
        for (const DeviceInfo& device : devices) work.push_back({device.name, windows[device.id]});
        return work;
    }

    Runtime& runtime_;
    std::shared_ptr<const Model> model_;
    Queue queue_;
    StageCut stage_cut_;
    SearchSettings settings_;
    SearchBuffers buffers_;

    /// What the members below, and the image's part of those above, were made for.
    std::optional<Request> planned_;
    Searchers searchers_;
    Plan plan_;
    /// Indexed by `cpu_finishes()`. Both kinds are kept, so that a trial of a cut does not slow the image after it.
    std::vector<Slab> slabs_[2];
};

void validate(const DetectOptions& options) {
    if (!(options.scale_factor > 1)) throw UsageError("the scale factor must be above 1");
    if (options.min_neighbors < 0) throw UsageError("the minimum number of neighbors must not be negative");
    for (const Size size : {options.min_size, options.max_size}) {
        if (size.width < 0 || size.height < 0) throw UsageError("a size limit cannot be " + to_string(size));
    }
    if (options.gpu_stages && *options.gpu_stages < 1) throw UsageError("the number of GPU stages must be at least 1");
}

Detector::Detector(Runtime& runtime, const Cascade& cascade)
    : search_(std::make_unique<Search>(runtime, cascade.model_)) {}
Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

DetectResult Detector::detect(ImageView image, const DetectOptions& options) {
    validate(image);
    validate(options);
    return search_->detect(image, options);
}

}  // namespace tandem::haar
