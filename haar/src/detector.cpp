#include <tandem/haar/detector.hpp>

#include "cascade_data.hpp"
#include "cpu/simd_search.hpp"
#include "gray.hpp"
#include "model/quick_model.hpp"
#include "model/stump_batches.hpp"
#include "text.hpp"
#include "tuning.hpp"
#include "workspace.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/runtime/stage_cut.hpp>
#include <tandem/scheduler/policy.hpp>

#include <algorithm>
#include <climits>
#include <utility>

namespace tandem::haar {
namespace {

template <class T>
Buffer<T> to_buffer(Runtime& runtime, const std::vector<T>& values) {
    return Buffer<T>{runtime, std::span<const T>{values}};
}

/// That of the CPU, unless the runtime's list leaves it out.
std::string cpu_architecture(const Runtime& runtime) {
    const std::vector<DeviceInfo> devices = runtime.started_devices();
    return !devices.empty() && devices.front().kind == DeviceKind::cpu ? devices.front().architecture : "";
}

}  // namespace

/// What lasts from image to image: the compiled model, what has been learnt of stage cuts, and the last workspace.
class Detector::Search {
public:
    Search(Runtime& runtime, const Model& model)
        : runtime_(runtime.borrow()),
          stage_cut_(runtime, static_cast<int>(model.stages.size())),
          quick_(compile(model)) {
        settings_ = {.trees = quick_.trees,
                     .window = model.window,
                     .layouts = {quick_.layouts[0], quick_.layouts[1]},
                     .stage_count = static_cast<int>(model.stages.size()),
                     .cpu_version = cpu::choose_version(cpu_architecture(runtime)),
                     .has_large_features = quick_.has_large_features,
                     .pieces = quick_.pieces.data()};
        model_ = {to_buffer(runtime, quick_.stages), to_buffer(runtime, quick_.nodes), Buffer<StumpBatch>{runtime, 0},
                  to_buffer(runtime, model.nodes)};
    }

    template <class Pixels>
    DetectResult detect(const Pixels& pixels, Size size, const DetectOptions& options) {
        prepare(size, options);
        try {
            DetectResult result = search(pixels, options.gpu_stages);
            if (workspace_->bytes() > tuning::most_kept_bytes) workspace_.reset();
            return result;
        } catch (...) {
            workspace_.reset();
            throw;
        }
    }

private:
    void prepare(Size size, const DetectOptions& options) {
        if (options.gpu_stages > settings_.stage_count) {
            throw UsageError("cannot run " + std::to_string(*options.gpu_stages) +
                             " stages on the GPU: the cascade has " + std::to_string(settings_.stage_count));
        }
        // Only a cut is worth waiting for GPUs that are still starting.
        std::vector<DeviceInfo> devices = options.gpu_stages ? runtime_.devices() : runtime_.started_devices();
        if (workspace_ && workspace_->is_for(size, options, devices)) return;
        workspace_.emplace(runtime_, model_, settings_, size, options, std::move(devices));
        // These take milliseconds to make, which a search on the CPU alone is spared.
        if (workspace_->has_accelerator() && model_.stump_batches.size() == 0)
            model_.stump_batches = to_buffer(runtime_, make_stump_batches(quick_));
    }

    template <class Pixels>
    DetectResult search(const Pixels& pixels, std::optional<int> gpu_stages) {
        CutRun run;
        // A policy with fixed shares is the user's own choice of devices, which a cut would overrule.
        if (!gpu_stages && workspace_->may_gain_from_a_cut() && runtime_.policy().rebalances()) {
            run = stage_cut_.begin(static_cast<double>(workspace_->windows()));
            gpu_stages = run.cut();
        }
        DetectResult result = workspace_->search(pixels, gpu_stages);
        run.finish();
        result.gpu_stages = gpu_stages;
        return result;
    }

    Runtime runtime_;
    StageCut stage_cut_;
    QuickModel quick_;
    SearchSettings settings_;
    ModelBuffers model_;
    std::optional<Workspace> workspace_;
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
    : search_(std::make_unique<Search>(runtime, cascade.data_->model)) {}
Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

DetectResult Detector::detect(ImageView image, const DetectOptions& options) {
    validate(image);
    validate(options);
    return search_->detect(image, image.size(), options);
}

DetectResult Detector::detect_in(const Buffer<std::uint8_t>& gray, const DetectOptions& options) {
    const tandem::Shape shape = gray.shape();
    if (shape.dimensions != 2) throw UsageError("a buffer of pixels must have two dimensions, width and height");
    validate(options);
    const auto side = [&](int dimension) { return static_cast<int>(std::min<Index>(shape[dimension], INT_MAX)); };
    return search_->detect(gray, {side(0), side(1)}, options);
}

}  // namespace tandem::haar
