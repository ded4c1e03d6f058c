// Times the detector beside OpenCV's, from gray pixels in host memory to grouped boxes.
//
//     detector_bench [--benchmark_filter=REGEX] [PHOTO [MODEL]]
//
// A photo and its mirror image alternate, so that no run finds its frame already on a device. Every result is compared
// with OpenCV's. Without arguments it takes the reference frame, and also other models and sizes.
#include "duel.hpp"
#include "opencv_detector.hpp"

#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/runtime/runtime.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <future>
#include <iostream>
#include <map>
#include <string>

namespace {

using namespace tandem::haar;

constexpr int frame_count = 2;

struct Workload {
    Workload(std::string workload_name, Image image, const std::string& model)
        : name(std::move(workload_name)),
          peer(stock_model_file(model)),
          cascade(Cascade::load(stock_model_file(model))) {
        for (Image& frame : frames) {
            frame = image;
            for (int y = 0; y < image.height(); ++y) std::reverse(image.row(y), image.row(y) + image.width());
        }
    }

    /// OpenCV takes seconds, so it is asked only for the workloads that are run.
    void find_expected() {
        while (expected.size() < frame_count) expected.push_back(peer.detect(frames[expected.size()].view()));
    }

    std::string name;
    OpenCvDetector peer;
    Cascade cascade;
    Image frames[frame_count];
    std::vector<std::vector<Detection>> expected;
};

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns what is registered with it.
class Suite {
public:
    void add_opencv(Workload& workload, int threads) {
        add(workload, "opencv/threads=" + std::to_string(threads), [&, threads](benchmark::State& state) {
            OpenCvDetector::set_threads(threads);
            time_frames(state, workload, 1,
                        [&](int frame) { return workload.peer.detect(workload.frames[frame].view()); });
            OpenCvDetector::set_threads(-1);
        });
    }

    void add_tandem(Workload& workload, const std::string& devices, const DetectOptions& options = {}) {
        const std::string cut = options.gpu_stages ? "/gpu_stages=" + std::to_string(*options.gpu_stages) : "";
        add(workload, devices + cut + (options.with_weights ? "/weights" : ""),
            [&, devices, options](benchmark::State& state) {
                Detector detector{runtime(devices), workload.cascade};
                DetectResult last;
                time_frames(state, workload, warm_up_rounds, [&](int frame) {
                    last = detector.detect(workload.frames[frame].view(), options);
                    return last.detections;
                });
                for (const DeviceWork& device : last.devices) state.counters[device.name + "_windows"] = device.windows;
            });
    }

    /// The frames lie in buffers, as if they had been decoded there.
    void add_pinned(Workload& workload, const std::string& devices) {
        add(workload, devices + "/pinned", [&, devices](benchmark::State& state) {
            Detector detector{runtime(devices), workload.cascade};
            std::vector<tandem::Buffer<std::uint8_t>> buffers;
            for (const Image& frame : workload.frames) {
                buffers.emplace_back(runtime(devices), tandem::Shape{frame.width(), frame.height()});
                std::copy(frame.row(0), frame.row(frame.height()), buffers.back().overwrite().data());
            }
            time_frames(state, workload, warm_up_rounds, [&](int frame) {
                // After this the GPU's copy counts as stale, and the frame is uploaded again.
                buffers[frame].write().release();
                return detector.detect_in(buffers[frame]).detections;
            });
        });
    }

    /// Several threads take frames at once, each with a detector. The time is that from one result to the next.
    void add_stream(Workload& workload, const std::string& devices, int threads) {
        add(workload, devices + "/stream_of=" + std::to_string(threads),
            [&, devices, threads](benchmark::State& state) {
                constexpr int rounds = 100;
                std::deque<Detector> detectors;
                for (int thread = 0; thread < threads; ++thread)
                    detectors.emplace_back(runtime(devices), workload.cascade);
                const auto take_frames = [&](Detector& detector) {
                    return count_wrong(workload, rounds, [&](int frame) {
                        return detector.detect(workload.frames[frame].view()).detections;
                    });
                };
                const auto run_all = [&] {
                    std::deque<std::future<int>> results;
                    for (Detector& detector : detectors)
                        results.push_back(std::async(std::launch::async, take_frames, std::ref(detector)));
                    for (std::future<int>& wrong : results) expect_none(state, wrong.get());
                };
                run_all();
                while (state.KeepRunningBatch(threads * rounds * frame_count)) run_all();
                state.SetItemsProcessed(state.iterations());
            });
    }

    bool all_right() const { return all_right_; }

private:
    static constexpr int warm_up_rounds = 2;

    template <class Run>
    static void add(Workload& workload, const std::string& name, const Run& run) {
        const auto prepare_and_run = [&workload, run](benchmark::State& state) {
            workload.find_expected();
            run(state);
        };
        benchmark::RegisterBenchmark((workload.name + "/" + name).c_str(), prepare_and_run)
            ->Unit(benchmark::kMillisecond)
            ->UseRealTime();
    }

    /// Each runtime lasts, as it would in a program that takes many frames.
    tandem::Runtime& runtime(const std::string& devices) {
        tandem::Runtime& found = runtimes_.try_emplace(devices, devices).first->second;
        found.devices();  // Waits until they have started.
        return found;
    }

    template <class Detect>
    static int count_wrong(const Workload& workload, int rounds, Detect detect) {
        int wrong = 0;
        for (int index = 0; index < rounds * frame_count; ++index) {
            wrong += detect(index % frame_count) != workload.expected[index % frame_count] ? 1 : 0;
        }
        return wrong;
    }

    /// An iteration is one frame.
    template <class Detect>
    void time_frames(benchmark::State& state, const Workload& workload, int untimed_rounds, Detect detect) {
        int wrong = count_wrong(workload, untimed_rounds, detect);
        tandem::bench::Samples samples;
        const auto timed = [&](int frame) {
            const auto start = std::chrono::steady_clock::now();
            std::vector<Detection> found = detect(frame);
            samples.add(std::chrono::steady_clock::now() - start);
            return found;
        };
        while (state.KeepRunningBatch(frame_count)) wrong += count_wrong(workload, 1, timed);
        samples.report(state, "frame");
        expect_none(state, wrong);
    }

    void expect_none(benchmark::State& state, int wrong) {
        if (wrong == 0) return;
        state.SkipWithError("the boxes differ from OpenCV's");
        all_right_ = false;
    }

    std::map<std::string, tandem::Runtime> runtimes_;
    bool all_right_ = true;
};

std::filesystem::path reference_frame() {
    const char* const folder = std::getenv("TANDEM_TEST_DATA");
    return std::filesystem::path{folder != nullptr ? folder : TANDEM_TEST_DATA} / "photos/solvay_1927_1080p.png";
}

std::deque<Workload> reference_workloads() {
    const Image frame = to_gray(read_image(reference_frame()).view());
    // The middle of the frame has VGA's proportions.
    const ImageView middle{frame.row(0) + 240, 1440, 1080, frame.stride_bytes()};
    const std::pair<std::string, Image> pictures[] = {{"1080p", frame},
                                                      {"vga", opencv_resized(middle, {640, 480})},
                                                      {"4k", opencv_resized(frame.view(), {3840, 2160})}};
    std::deque<Workload> workloads;
    for (const auto& [size, picture] : pictures) {
        workloads.emplace_back("default/" + size, picture, "frontalface_default");
        workloads.emplace_back("alt/" + size, picture, "frontalface_alt");
    }
    workloads.emplace_back("lbp/1080p", frame, "lbpcascade_frontalface");
    return workloads;
}

/// The first and the last workload are run in more ways than the others.
bool run_benchmarks(std::deque<Workload> workloads) {
    const std::vector<tandem::DeviceInfo> devices = tandem::Runtime{"all"}.devices();
    const tandem::DeviceInfo& cpu = devices.front();
    std::vector<std::string> instruction_sets{cpu.architecture};
    if (cpu.architecture == "avx512") instruction_sets.emplace_back("avx2");

    Suite suite;
    for (Workload& workload : workloads) {
        const bool is_first = &workload == &workloads.front();
        for (const int threads : {1, cpu.compute_units}) {
            if (threads != cpu.compute_units && !is_first && &workload != &workloads.back()) continue;
            suite.add_opencv(workload, threads);
            for (const std::string& isa : instruction_sets) {
                suite.add_tandem(workload, "cpu:isa=" + isa + ":threads=" + std::to_string(threads));
            }
        }
        if (devices.back().kind != tandem::DeviceKind::gpu) continue;
        suite.add_tandem(workload, "gpu");
        suite.add_pinned(workload, "gpu");
        suite.add_stream(workload, "gpu", 3);
        if (!is_first) continue;
        suite.add_tandem(workload, "all");
        suite.add_tandem(workload, "all", {.with_weights = true});
        suite.add_stream(workload, "all", 3);
        for (const int stages : {2, 5, 10, 15}) {
            if (stages < workload.cascade.stage_count()) suite.add_tandem(workload, "cpu,gpu", {.gpu_stages = stages});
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
        std::deque<Workload> workloads = argc < 2 ? reference_workloads() : std::deque<Workload>{};
        if (argc > 1) {
            workloads.emplace_back("photo", to_gray(read_image(argv[1]).view()),
                                   std::string{argc > 2 ? argv[2] : Cascade::default_name});
        }
        return run_benchmarks(std::move(workloads)) ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
