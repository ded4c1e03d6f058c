// Times a folder of 1080p JPEGs through BatchDetector, beside decoding them and nothing else, and watches its memory.
//
//     folder_bench PHOTO [DEVICES [FILES [SEARCHES...]]]
//
// The files are made from the photo in a temporary folder, each shifted by another amount. Decoding alone runs on plain
// threads, in any order, and ends at gray pixels. Each SEARCHES is a value of that option to time.
#include <support/resident_memory.hpp>
#include <support/scratch_folder.hpp>
#include <tandem/haar/batch_detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace tandem;
using namespace tandem::haar;

constexpr Size frame_size{1920, 1080};
constexpr Size huge_size{12'000, 9'000};
constexpr int rounds = 3;
/// One file in so many is also searched by a plain Detector, for comparison.
constexpr std::size_t check_period = 100;

/// The photo in colour, repeated to fill the size, and starting `shift` pixels in.
Image tiled(const Image& photo, Size size, int shift) {
    Image picture{size, PixelFormat::rgb};
    const int channels = bytes_per_pixel(photo.format());
    for (int y = 0; y < size.height; ++y) {
        const std::uint8_t* const from = photo.row(y % photo.height());
        std::uint8_t* to = picture.row(y);
        for (int x = 0, column = shift % photo.width(); x < size.width; ++x) {
            for (int channel = 0; channel < 3; ++channel)
                *to++ = from[column * channels + (channels > 1 ? channel : 0)];
            if (++column == photo.width()) column = 0;
        }
    }
    return picture;
}

template <class Work>
void for_each_on_threads(int threads, std::size_t count, const Work& work) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> workers(threads);
    for (std::future<void>& worker : workers) {
        worker = std::async(std::launch::async, [&] {
            for (std::size_t i = next++; i < count; i = next++) work(i);
        });
    }
    for (std::future<void>& worker : workers) worker.get();
}

template <class Work>
double seconds_of(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

double megabytes(std::int64_t bytes) {
    return static_cast<double>(bytes) / 1e6;
}

int cpu_threads(const Runtime& runtime) {
    const DeviceInfo first = runtime.devices().front();
    return first.id == cpu_device ? first.compute_units : static_cast<int>(std::thread::hardware_concurrency());
}

class FolderBench {
public:
    FolderBench(const std::filesystem::path& photo, const std::string& devices, std::size_t files)
        : photo_(read_image(photo)), runtime_(devices), threads_(cpu_threads(runtime_)) {
        for_each_on_threads(threads_, files, [&](std::size_t i) {
            write_image(folder_ / (std::to_string(i) + ".jpg"), tiled(photo_, frame_size, static_cast<int>(i)).view());
        });
        inputs_ = list_inputs({&folder_.path(), 1});
        Detector detector{runtime_, cascade_};
        for (std::size_t i = 0; i < files; i += check_period) {
            expected_[inputs_[i].path] = detector.detect(read_image(inputs_[i].path).view()).detections;
        }
        std::printf("%zu JPEGs of about %.2f MB, %d CPU threads\n", files,
                    megabytes(std::filesystem::file_size(inputs_.front().path)), threads_);
    }

    /// Comes first, while the process has not yet grown for other runs.
    void report_memory() {
        const test::ScratchFolder elsewhere;
        write_image(elsewhere / "huge.jpg", tiled(photo_, huge_size, 0).view());
        const std::span<const Input> quarter = std::span{inputs_}.first((inputs_.size() + 3) / 4);

        std::int64_t most_bytes = 0;
        BatchDetector batch{runtime_, cascade_, {}, [&](const PictureResult& result) {
                                if (!result.error.empty()) throw Error(result.error);
                                most_bytes = std::max(most_bytes, test::resident_bytes());
                            }};
        const auto run = [&](const char* label, std::span<const Input> inputs) {
            most_bytes = 0;
            for (const Input& input : inputs) batch.push(input);
            batch.wait();
            std::printf("  %-34s %7.0f %7.0f\n", label, megabytes(most_bytes), megabytes(test::resident_bytes()));
        };
        std::printf("%-36s %7s %7s\n", "resident MB, one batch", "most", "at end");
        run("a quarter of the files", quarter);
        run("then all files", inputs_);
        run("then one of 108 million pixels", std::vector<Input>{{elsewhere / "huge.jpg"}});
        run("then a quarter of the files", quarter);
        std::printf("  %-34s %7.0f\n", "peak of the process", megabytes(test::peak_resident_bytes()));
    }

    void report_rates(const std::vector<int>& search_counts) {
        std::vector<double> decoding_seconds(rounds);
        std::map<int, std::vector<double>> batch_seconds;
        for (double& seconds : decoding_seconds) {
            seconds = seconds_of([&] { decode_all(); });
            for (const int count : search_counts)
                batch_seconds[count].push_back(seconds_of([&] { search_all(count); }));
        }
        const auto files = static_cast<double>(inputs_.size());
        const double decoding_rate = files / median(decoding_seconds);
        std::printf("files a second, median of %d rounds\n  %-34s %7.1f\n", rounds, "decoding alone", decoding_rate);
        for (const auto& [count, seconds] : batch_seconds) {
            const double rate = files / median(seconds);
            const std::string label = "pipeline, searches = " + std::to_string(count);
            std::printf("  %-34s %7.1f %6.1f%%\n", label.c_str(), rate, 100 * rate / decoding_rate);
        }
        for (const auto& [device, windows] : windows_) {
            std::printf("%s was given %.0f million windows\n", device.c_str(), static_cast<double>(windows) / 1e6);
        }
    }

private:
    void decode_all() const {
        for_each_on_threads(threads_, inputs_.size(),
                            [&](std::size_t i) { to_gray(read_image(inputs_[i].path).view()); });
    }

    /// From the listing of the folder on, with new detectors.
    void search_all(int searches) {
        const std::vector<Input> inputs = list_inputs({&folder_.path(), 1});
        std::size_t results = 0;
        const auto check = [&](const PictureResult& result) {
            const std::string& file = inputs[result.input].path;
            if (!result.error.empty()) throw Error(file + ": " + result.error);
            if (result.input != results++) throw Error(file + " came out of order");
            const auto boxes = expected_.find(file);
            if (boxes != expected_.end() && boxes->second != result.found.detections)
                throw Error(file + ": wrong boxes");
            for (const DeviceWork& work : result.found.devices) windows_[work.name] += work.windows;
        };
        BatchDetector batch{runtime_, cascade_, {.searches = searches}, check};
        for (const Input& input : inputs) batch.push(input);
        batch.wait();
        if (results != inputs.size()) throw Error("some files gave no result");
    }

    const Image photo_;
    const Cascade cascade_ = Cascade::load(Cascade::default_name);
    const test::ScratchFolder folder_;
    Runtime runtime_;
    const int threads_;
    std::vector<Input> inputs_;
    std::map<std::string, std::vector<Detection>> expected_;
    std::map<std::string, std::int64_t> windows_;
};

}  // namespace

int main(int argc, char** argv) try {
    const int files = argc > 3 ? std::stoi(argv[3]) : 1000;
    if (argc < 2 || files < 1) throw UsageError("usage: folder_bench PHOTO [DEVICES [FILES [SEARCHES...]]]");
    std::vector<int> search_counts;
    for (int i = 4; i < argc; ++i) search_counts.push_back(std::stoi(argv[i]));
    if (search_counts.empty()) search_counts.push_back(BatchOptions{}.searches);

    FolderBench bench{argv[1], argc > 2 ? argv[2] : "", static_cast<std::size_t>(files)};
    bench.report_memory();
    bench.report_rates(search_counts);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "folder_bench: %s\n", error.what());
    return 1;
}
