#include "experiments/detector.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>

#include "platform/shipped.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tandem::lab {
namespace {

using namespace haar;

constexpr Size frame_size{1920, 1080};

Image bundled_photo() {
    const std::string_view file = shipped_photos().front().content;
    return to_gray(decode_image({reinterpret_cast<const std::uint8_t*>(file.data()), file.size()}).view());
}

Image frame_of(const std::filesystem::path& photo) {
    if (!photo.empty()) return to_gray(read_image(photo).view());
    const Image tile = bundled_photo();
    Image frame{frame_size, PixelFormat::gray};
    for (int y = 0; y < frame.height(); ++y) {
        for (int x = 0; x < frame.width(); ++x) frame.row(y)[x] = tile.row(y % tile.height())[x % tile.width()];
    }
    return frame;
}

Cascade default_cascade() {
    return Cascade::load(Cascade::default_name);
}

double search_seconds(const Runtime& runtime) {
    double seconds = 0;
    for (const KernelStats& kernel : runtime.stats()) {
        for (const DeviceStats& device : kernel.devices)
            seconds += kernel.name.find("SearchBands") != std::string::npos ? device.seconds : 0;
    }
    return seconds;
}

}  // namespace

bool has_detector() {
    return true;
}

int detector_stage_count() {
    return default_cascade().stage_count();
}

Subject detector(const std::filesystem::path& photo, std::optional<int> gpu_stages, CutLog* log) {
    const auto frame = std::make_shared<const Image>(frame_of(photo));
    const Cascade cascade = default_cascade();
    Runtime reference{"cpu"};
    const std::vector<Detection> expected = Detector{reference, cascade}.detect(frame->view()).detections;
    const auto make = [=](Runtime& runtime, Index /*size*/, Placement /*placement*/) {
        const auto searcher = std::make_shared<Detector>(runtime, cascade);
        const auto found = std::make_shared<DetectResult>();
        const auto run = [=] {
            *found = searcher->detect(frame->view(), {.gpu_stages = gpu_stages});
            if (log != nullptr) log->push_back(found->gpu_stages);
        };
        return Job{{}, run, [=] { return found->detections == expected; }};
    };
    return {"detector", {Index{frame->width()} * frame->height()}, make};
}

StageCosts measure_stages(const std::filesystem::path& photo, std::span<const int> stage_counts,
                          const DeviceLists& devices) {
    Runtime all{{.devices = devices.of(Mix::both), .records = true}};
    StageCosts costs{all.take_workload().devices, 0, 0, {}};
    const bool has_gpu = costs.devices.size() > 1 && costs.devices[1].kind == DeviceKind::gpu;
    // One tile tells a CPU's costs, but does not fill a GPU.
    const Image frame = has_gpu || !photo.empty() ? frame_of(photo) : bundled_photo();
    costs.pixels = photo.empty() ? Index{frame_size.width} * frame_size.height : Index{frame.width()} * frame.height();
    const double enlargement = static_cast<double>(costs.pixels) / frame.width() / frame.height();
    const Cascade cascade = default_cascade();
    for (const Mix mix : {Mix::cpu, Mix::gpu}) {
        if (mix == Mix::gpu && !has_gpu) continue;
        Runtime runtime{devices.of(mix)};
        for (const int stages : stage_counts) {
            Detector searcher{runtime, cascade.first_stages(stages)};
            double least = std::numeric_limits<double>::infinity();
            for (int run = 0; run < 3; ++run) {
                const double before = search_seconds(runtime);
                const DetectResult result = searcher.detect(frame.view(), {.min_neighbors = 0});
                least = std::min(least, search_seconds(runtime) - before);
                if (mix == Mix::cpu)
                    costs.windows = std::llround(enlargement * static_cast<double>(result.devices.front().windows));
            }
            costs.seconds[stages].emplace_back(least * enlargement);
        }
    }
    return costs;
}

}  // namespace tandem::lab
