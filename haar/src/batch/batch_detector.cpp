#include <tandem/haar/batch_detector.hpp>

#include "batch/job.hpp"
#include "batch/job_reader.hpp"
#include "gray.hpp"

#include <tandem/runtime/pipeline_builder.hpp>
#include <tandem/runtime/runtime.hpp>

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

namespace tandem::haar {
namespace {

/// What the pipeline hands back for a job that has reached the sink.
struct Receipt {
    std::int64_t cost_bytes = 0;
};

template <class Work>
double seconds_of(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

BatchOptions validated(BatchOptions options) {
    validate(options.detect);
    if (options.repeat < 1) throw UsageError("a batch's repeat must be at least 1");
    if (options.searches < 1) throw UsageError("a batch's searches must be at least 1");
    if (options.memory_bytes < 0) throw UsageError("a batch's memory_bytes must not be negative");
    return options;
}

int cpu_threads(const Runtime& runtime) {
    for (const DeviceInfo& device : runtime.started_devices()) {
        if (device.id == cpu_device) return device.compute_units;
    }
    return static_cast<int>(std::thread::hardware_concurrency());
}

/// For each thread: a picture to decode, one that may finish while the pushing thread is decoding too, and one to go
/// on with meanwhile. The same goes for each search.
Index most_in_flight(int threads, const BatchOptions& options) {
    return options.repeat > 1 ? 1 : Index{3} * (threads + options.searches);
}

/// So many more may be in flight while a GPU decodes.
constexpr Index most_offloaded = 128;

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// A stage that does `step` to the jobs that have not failed. It never throws, as that would lose the job's receipt.
template <class Step>
auto stage(Step step) {
    return [step](Job job) {
        if (job.fatal || !job.result.error.empty()) return job;
        try {
            job.result.error = failure_of([&] { step(job); });
        } catch (...) {
            job.fatal = std::current_exception();
        }
        return job;
    };
}

}  // namespace

/// The sink is called by the last stage, so a result never waits for the pushing thread, which may be waiting for the
/// next frame of a video. That thread pops only receipts, and so keeps the account of memory without a lock.
class BatchDetector::Stream {
public:
    Stream(Runtime& runtime, Cascade cascade, BatchOptions options, Sink sink)
        : runtime_(runtime.borrow()),
          cascade_(std::move(cascade)),
          options_(validated(std::move(options))),
          sink_(std::move(sink)),
          threads_(cpu_threads(runtime)),
          most_in_flight_(most_in_flight(threads_, options_)),
          offload_(runtime_, threads_, options_.expected_inputs),
          pipeline_(build_pipeline()) {}

    void push(const Input& input) {
        const std::size_t number = begin_input();
        JobReader reader{input, threads_};
        while (std::optional<Job> job = reader.next()) admit(std::move(*job), number);
    }

    void push(Image image) { admit(job_for(std::move(image)), begin_input()); }

    void push(ImageView image) {
        validate(image);
        admit({.borrowed = image, .cost_bytes = std::int64_t{image.width} * image.height}, begin_input());
    }

    void wait() {
        check_not_ended();
        while (jobs_in_flight_ > 0) settle(*pipeline_.pop());
    }

private:
    Pipeline<Job, Receipt> build_pipeline() {
        auto builder = make_pipeline<Job>(runtime_, {.max_in_flight = most_in_flight_ + most_offloaded})
                           .parallel(stage([this](Job& job) { decode(job); }))
                           .parallel(stage([this](Job& job) { search(job); }), options_.searches);
        if (options_.use_pixels) builder = std::move(builder).parallel(stage([this](Job& job) { lend_pixels(job); }));
        return std::move(builder).serial([this](Job job) { return deliver(std::move(job)); }).build();
    }

    void decode(Job& job) {
        // Only gray pixels as they are can stay on a device.
        if (!job.stored || !job.stored->jpeg || options_.use_pixels || options_.equalize) return decode_here(job);
        job.offloaded = offload_.offer(*job.stored->jpeg);
        if (!job.offloaded) offload_.note_decoding_on_cpu(seconds_of([&] { decode_here(job); }));
    }

    void decode_here(Job& job) const {
        const Wanted wanted = options_.use_pixels ? Wanted::colour : Wanted::gray;
        if (job.stored) job.picture = std::exchange(job.stored, std::nullopt)->decode(wanted);
        const ImageView pixels = job.pixels();
        job.result.size = pixels.size();
        job.result.is_end_missing = job.picture.is_end_missing();
        if (options_.equalize) {
            job.gray = equalize(pixels);
        } else if (job.borrowed) {
            return;
        } else if (pixels.format != PixelFormat::gray || options_.use_pixels) {
            job.gray = to_gray(pixels);
        } else {
            std::swap(job.gray, job.picture);
        }
        if (!options_.use_pixels) job.picture = {};
    }

    /// A detector serves one picture at a time. The one that was used last has a warm plan and warm buffers.
    void search(Job& job) {
        std::list<Detector> own;
        if (const std::lock_guard lock{detectors_mutex_}; !idle_detectors_.empty())
            own.splice(own.end(), idle_detectors_, idle_detectors_.begin());
        search_with(own.empty() ? own.emplace_back(runtime_, cascade_) : own.front(), job);
        const std::lock_guard lock{detectors_mutex_};
        idle_detectors_.splice(idle_detectors_.begin(), own);
    }

    void search_with(Detector& detector, Job& job) {
        if (const std::optional<Buffer<std::uint8_t>> gray = take_offloaded(job))
            return time_search(job, [&] { return detector.detect_in(*gray, options_.detect); });
        const Image gray = std::move(job.gray);
        const ImageView pixels = job.borrowed && !options_.equalize ? *job.borrowed : gray.view();
        time_search(job, [&] { return detector.detect(pixels, options_.detect); });
    }

    /// Nothing if the job has its pixels in the host's memory.
    std::optional<Buffer<std::uint8_t>> take_offloaded(Job& job) {
        const std::optional<JpegOffload::Claim> claim = std::exchange(job.offloaded, std::nullopt);
        if (!claim) return std::nullopt;
        std::optional<Buffer<std::uint8_t>> gray = offload_.take_gray(*claim);
        if (!gray) {
            decode_here(job);
            return std::nullopt;
        }
        job.stored.reset();
        job.result.size = {static_cast<int>(gray->shape()[0]), static_cast<int>(gray->shape()[1])};
        job.result.decoded_on = claim->shipment->device;
        return gray;
    }

    template <class Search>
    void time_search(Job& job, const Search& search) const {
        std::vector<double> seconds(options_.repeat);
        for (double& one : seconds) one = seconds_of([&] { job.result.found = search(); });
        job.result.search_ms = 1000 * median(std::move(seconds));
    }

    void lend_pixels(Job& job) const {
        job.result.pixels_error = failure_of([&] { options_.use_pixels(job.result, job.pixels()); });
        job.picture = {};
    }

    Receipt deliver(Job job) {
        // It stays set if this call throws, which keeps the later results from the sink.
        if (std::exchange(is_delivery_stopped_, true)) return {job.cost_bytes};
        if (job.fatal) std::rethrow_exception(job.fatal);
        sink_(std::move(job.result));
        is_delivery_stopped_ = false;
        return {job.cost_bytes};
    }

    std::size_t begin_input() {
        check_not_ended();
        return inputs_++;
    }

    void admit(Job job, std::size_t input) {
        while (std::optional<Outcome<Receipt>> receipt = pipeline_.try_pop()) settle(*receipt);
        while (!has_room_for(job)) settle(*pipeline_.pop());
        job.result.input = input;
        const std::int64_t cost_bytes = job.cost_bytes;
        pipeline_.push(std::move(job));
        ++jobs_in_flight_;
        bytes_in_flight_ += cost_bytes;
    }

    bool has_room_for(const Job& job) const {
        if (jobs_in_flight_ == 0) return true;
        const Index offloaded = options_.repeat > 1 ? 0 : std::min<Index>(offload_.capacity(), most_offloaded);
        return jobs_in_flight_ < most_in_flight_ + offloaded &&
               bytes_in_flight_ + job.cost_bytes <= options_.memory_bytes;
    }

    void settle(const Outcome<Receipt>& receipt) {
        if (!receipt.has_value()) {
            end_ = receipt.error();
            pipeline_.cancel();
        }
        bytes_in_flight_ -= receipt.value().cost_bytes;
        --jobs_in_flight_;
    }

    void check_not_ended() const {
        if (end_) std::rethrow_exception(end_);
    }

    Runtime runtime_;
    const Cascade cascade_;
    const BatchOptions options_;
    const Sink sink_;
    const int threads_;
    const Index most_in_flight_;

    JpegOffload offload_;

    std::mutex detectors_mutex_;
    std::list<Detector> idle_detectors_;
    /// It belongs to the last stage.
    bool is_delivery_stopped_ = false;

    // These belong to the pushing thread.
    std::size_t inputs_ = 0;
    Index jobs_in_flight_ = 0;
    std::int64_t bytes_in_flight_ = 0;
    std::exception_ptr end_;

    /// Last, since its destructor waits for the stages that use the members above.
    Pipeline<Job, Receipt> pipeline_;
};

BatchDetector::BatchDetector(Runtime& runtime, const Cascade& cascade, BatchOptions options, Sink sink)
    : stream_(std::make_unique<Stream>(runtime, cascade, std::move(options), std::move(sink))) {}
BatchDetector::BatchDetector(BatchDetector&&) noexcept = default;
BatchDetector& BatchDetector::operator=(BatchDetector&&) noexcept = default;
BatchDetector::~BatchDetector() = default;

void BatchDetector::push(const Input& input) {
    stream_->push(input);
}

void BatchDetector::push(Image image) {
    stream_->push(std::move(image));
}

void BatchDetector::push(ImageView image) {
    stream_->push(image);
}

void BatchDetector::wait() {
    stream_->wait();
}

}  // namespace tandem::haar
