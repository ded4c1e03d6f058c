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
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace tandem;
using namespace tandem::haar;

constexpr Size frame_size{1920, 1080};
constexpr Size huge_size{12'000, 9'000};
constexpr int rounds = 4;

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
        Runtime cpu{"cpu"};
        BatchDetector reference{
            cpu, cascade_, {}, [&](PictureResult result) { expected_.push_back(std::move(result.found.detections)); }};
        search_all(reference);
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

    /// One batch takes the folder several times over. The first round includes the start of a GPU's JPEG engines.
    void report_rates(int searches) {
        std::size_t results = 0;
        std::size_t decoded_on_gpu = 0;
        const auto check = [&](const PictureResult& result) {
            const std::size_t file = result.input % inputs_.size();
            if (!result.error.empty()) throw Error(inputs_[file].path + ": " + result.error);
            if (result.input != results++) throw Error(inputs_[file].path + " came out of order");
            if (result.found.detections != expected_[file]) throw Error(inputs_[file].path + ": wrong boxes");
            decoded_on_gpu += result.decoded_on != cpu_device ? 1 : 0;
        };
        BatchDetector batch{
            runtime_, cascade_, {.searches = searches, .expected_inputs = rounds * inputs_.size()}, check};
        std::vector<double> decoding_seconds;
        std::vector<double> batch_seconds;
        for (int round = 0; round < rounds; ++round) {
            decoding_seconds.push_back(seconds_of([&] { decode_all(); }));
            batch_seconds.push_back(seconds_of([&] { search_all(batch); }));
        }
        if (results != rounds * inputs_.size()) throw Error("some files gave no result");

        std::printf("%-36s %7s %7s\n", "files a second", "first", "later");
        const double decoding_rate = print_rates("decoding alone", decoding_seconds);
        const double rate = print_rates("searches = " + std::to_string(searches), batch_seconds);
        std::printf("%.2f times decoding alone; a GPU decoded %zu of %zu\n", rate / decoding_rate, decoded_on_gpu,
                    results);
    }

private:
    void decode_all() const {
        for_each_on_threads(threads_, inputs_.size(),
                            [&](std::size_t i) { to_gray(read_image(inputs_[i].path).view()); });
    }

    void search_all(BatchDetector& batch) const {
        for (const Input& input : inputs_) batch.push(input);
        batch.wait();
    }

    /// Returns the mean rate of the later rounds.
    double print_rates(const std::string& label, const std::vector<double>& seconds) const {
        const auto files = static_cast<double>(inputs_.size());
        const double rate = files * (rounds - 1) / std::reduce(seconds.begin() + 1, seconds.end());
        std::printf("  %-34s %7.0f %7.0f\n", label.c_str(), files / seconds.front(), rate);
        return rate;
    }

    const Image photo_;
    const Cascade cascade_ = Cascade::load(Cascade::default_name);
    const test::ScratchFolder folder_;
    Runtime runtime_;
    const int threads_;
    std::vector<Input> inputs_;
    /// The boxes of each on the CPU alone.
    std::vector<std::vector<Detection>> expected_;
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
    for (const int searches : search_counts) bench.report_rates(searches);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "folder_bench: %s\n", error.what());
    return 1;
}
