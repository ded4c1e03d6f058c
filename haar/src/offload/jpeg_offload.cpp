#include "offload/jpeg_offload.hpp"

#include <tandem/runtime/task_options.hpp>

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

namespace tandem::haar {
namespace {

/// Noise, of a size that ends within a unit.
std::vector<std::uint8_t> make_test_file() {
    Image noise{{131, 78}, PixelFormat::rgb};
    std::generate(noise.row(0), noise.row(noise.height()), std::minstd_rand{});
    std::vector<std::uint8_t> bytes(noise.stride_bytes() * noise.height());
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{fmemopen(bytes.data(), bytes.size(), "wb"), std::fclose};
    if (!file) throw std::bad_alloc{};
    encode_jpeg(noise.view(), file.get());
    return bytes;
}

}  // namespace

JpegOffload::JpegOffload(Runtime& runtime, int threads, std::size_t expected_files)
    : runtime_(runtime),
      threads_(threads),
      expected_files_(expected_files),
      queue_(runtime, {.capacity = 32, .priority = Priority::high}) {}

JpegOffload::~JpegOffload() {
    if (start_) start_->wait();
    last_ended_.wait();
}

void JpegOffload::note_decoding_on_cpu(double seconds) {
    const std::lock_guard lock{mutex_};
    const std::size_t files = ++files_on_cpu_;
    seconds_on_cpu_ += seconds;
    // A stream of unknown length is expected to go on as long again.
    const auto files_ahead = static_cast<double>(expected_files_ >= files ? expected_files_ - files : files);
    const double seconds_ahead = files_ahead * seconds_on_cpu_ / static_cast<double>(files) / threads_;
    if (start_ || seconds_ahead < tuning::least_seconds_for_jpeg_engines) return;
    const DeviceInfo device = runtime_.started_devices().back();
    if (device.kind == DeviceKind::cpu) return;
    start_ = queue_.submit([this, device] { start(device); }, named("haar start engines"));
}

void JpegOffload::start(const DeviceInfo& device) try {
    pinned_.emplace(runtime_);
    Engines engines{device.id, device.kind == DeviceKind::gpu ? JpegEngines::open(device) : nullptr};
    if (!is_exact(engines)) return;
    // nvJPEG reads each file through while the GPU's other work waits, so a call has only a picture for each engine.
    const int count = engines.hardware ? engines.hardware->count() : device.compute_units;
    const std::lock_guard lock{mutex_};
    engines_ = std::move(engines);
    group_size_ = count;
} catch (...) {  // NOLINT(bugprone-empty-catch): most GPUs have no engines, and the CPU goes on.
}

/// No standard says how a JPEG's samples are rounded, so other engines or another libjpeg may not agree.
bool JpegOffload::is_exact(const Engines& engines) {
    const std::vector<std::uint8_t> file = make_test_file();
    JpegGroup group;
    group.add(PlainJpeg::of(file, *pinned_).value());
    group.submit(runtime_, queue_, engines.hardware.get(), {engines.device}, {}).wait();
    const HostAccess<const std::uint8_t> pixels = group.make_gray(runtime_, queue_, engines.device).front().read();
    return std::equal(pixels.begin(), pixels.end(), to_gray(decode_jpeg(file).view()).row(0));
}

std::optional<JpegOffload::Claim> JpegOffload::offer(Bytes file) {
    if (backlog_ >= capacity()) return std::nullopt;
    std::optional<PlainJpeg> picture = PlainJpeg::of(file, *pinned_);
    if (!picture) return std::nullopt;

    const std::lock_guard lock{mutex_};
    if (!filling_) filling_ = std::make_shared<Shipment>();
    Claim claim{filling_, filling_->group.add(std::move(*picture))};
    ++backlog_;
    if (filling_->group.size() >= group_size_) ship();
    return claim;
}

std::optional<Buffer<std::uint8_t>> JpegOffload::take_gray(const Claim& claim) {
    Shipment& shipment = *claim.shipment;
    std::unique_lock lock{mutex_};
    if (claim.shipment == filling_) ship();
    const Event ended = shipment.ended.value();
    lock.unlock();
    ended.wait();
    if (shipment.grays.empty()) return std::nullopt;
    return std::move(shipment.grays[claim.number]);
}

/// Under the lock.
void JpegOffload::ship() {
    const Engines& engines = engines_.value();
    const Event decoded =
        filling_->group.submit(runtime_, queue_, engines.hardware.get(), {cpu_device, engines.device}, last_ended_);
    filling_->ended = last_ended_ = decoded.finally([this, shipment = filling_](const Event& event) {
        backlog_ -= shipment->group.size();
        try {
            shipment->device = event.chunks().front().device;
            shipment->grays = shipment->group.make_gray(runtime_, queue_, shipment->device);
        } catch (...) {
            group_size_ = 0;
            shipment->group = {};
        }
    });
    filling_.reset();
}

}  // namespace tandem::haar
