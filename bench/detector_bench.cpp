// Times the detector beside OpenCV's, from gray pixels in ordinary host memory to grouped boxes.
//
//     detector_bench [--benchmark_filter=REGEX] [PHOTO [MODEL]]
//
// The photo and its mirror image alternate, so that no run finds its frame already on a device. Every result is
// compared with OpenCV's. The defaults are the reference frame and frontalface_default.
#include "opencv_detector.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/runtime/runtime.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

using namespace tandem::haar;

struct Frame {
    Image image;
    std::vector<Detection> expected;
};

struct Workload {
    Workload(const std::filesystem::path& photo, const std::string& model)
        : peer(stock_model_file(model)), cascade(Cascade::load(stock_model_file(model))) {
        Image image = to_gray(read_image(photo).view());
        for (Frame& frame : frames) {
            frame = {image, peer.detect(image.view())};
            for (int y = 0; y < image.height(); ++y) std::reverse(image.row(y), image.row(y) + image.width());
        }
    }

    OpenCvDetector peer;
    Cascade cascade;
    Frame frames[2];
};

/// An iteration is one frame. Returns whether all were right.
template <class Detect>
bool time_frames(benchmark::State& state, const Workload& workload, Detect detect) {
    for (const Frame& frame : workload.frames) detect(frame.image.view());
    int wrong = 0;
    while (state.KeepRunningBatch(std::size(workload.frames))) {
        for (const Frame& frame : workload.frames) wrong += detect(frame.image.view()) != frame.expected ? 1 : 0;
    }
    if (wrong != 0) state.SkipWithError("the boxes differ from OpenCV's");
    return wrong == 0;
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns what is registered with it.
class Suite {
public:
    explicit Suite(const Workload& workload) : workload_(workload) {}

    void add_opencv(int threads) {
        add("opencv/threads=" + std::to_string(threads), [this, threads](benchmark::State& state) {
            OpenCvDetector::set_threads(threads);
            all_right_ &= time_frames(state, workload_, [&](ImageView image) { return workload_.peer.detect(image); });
        });
    }

    void add_tandem(const std::string& devices, const DetectOptions& options = {}) {
        const std::string cut = options.gpu_stages ? "/gpu_stages=" + std::to_string(*options.gpu_stages) : "";
        add("tandem/" + devices + cut, [this, devices, options](benchmark::State& state) {
            tandem::Runtime runtime{devices};
            Detector detector{runtime, workload_.cascade};
            DetectResult last;
            all_right_ &= time_frames(state, workload_, [&](ImageView image) {
                last = detector.detect(image, options);
                return last.detections;
            });
            for (const DeviceWork& device : last.devices) state.counters[device.name + "_windows"] = device.windows;
        });
    }

    bool all_right() const { return all_right_; }

private:
    template <class Run>
    static void add(const std::string& name, const Run& run) {
        benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMillisecond)->UseRealTime();
    }

    const Workload& workload_;
    bool all_right_ = true;
};

std::filesystem::path reference_frame() {
    const char* const folder = std::getenv("TANDEM_TEST_DATA");
    return std::filesystem::path{folder != nullptr ? folder : TANDEM_TEST_DATA} / "photos/solvay_1927_1080p.png";
}

bool run_benchmarks(const Workload& workload) {
    const std::vector<tandem::DeviceInfo> devices = tandem::Runtime{"all"}.devices();
    Suite suite{workload};
    for (const int threads : {1, devices.front().compute_units}) {
        suite.add_opencv(threads);
        suite.add_tandem("cpu:threads=" + std::to_string(threads));
    }
    if (devices.back().kind == tandem::DeviceKind::gpu) {
        suite.add_tandem("gpu");
        suite.add_tandem("cpu,gpu");
        for (const int stages : {2, 5, 10, 15}) {
            if (stages < workload.cascade.stage_count()) suite.add_tandem("cpu,gpu", {.gpu_stages = stages});
        }
    }
    benchmark::RunSpecifiedBenchmarks();
    return suite.all_right();
}

}  // namespace

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (argc < 2 && !std::filesystem::exists(reference_frame())) {
        std::cout << "skipped: " << reference_frame() << " is not there; name a photo, or set TANDEM_TEST_DATA\n";
        return EXIT_SUCCESS;
    }
    try {
        const Workload workload{argc > 1 ? argv[1] : reference_frame(),
                                std::string{argc > 2 ? argv[2] : Cascade::default_name}};
        return run_benchmarks(workload) ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
