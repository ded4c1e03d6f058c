#pragma once

#include "offload/jpeg_group.hpp"
#include "tuning.hpp"

#include <tandem/runtime/zero_copy_resource.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace tandem::haar {

/// Takes JPEGs off the CPU's hands: as many as the engines of one accelerator keep up with. Any thread may call it.
class JpegOffload {
public:
    struct Shipment {
        JpegGroup group;
        /// Completes once the group's task has, well or not.
        std::optional<Event> ended;
        /// These two are there by then. The list is empty after a failure.
        std::vector<Buffer<std::uint8_t>> grays;
        DeviceId device = cpu_device;
    };

    /// A picture that has been taken. It must not outlive its taker.
    struct Claim {
        std::shared_ptr<Shipment> shipment;
        int number = 0;
    };

    /// The runtime must outlive it. `expected_files` is 0 if it is not known.
    JpegOffload(Runtime& runtime, int threads, std::size_t expected_files);
    ~JpegOffload();

    /// Nothing if the engines have not started, have enough to do, or might not give libjpeg's pixels.
    std::optional<Claim> offer(Bytes file);

    /// Starts the engines in the background, once so much decoding lies ahead that it pays.
    void note_decoding_on_cpu(double seconds);

    /// Waits until the picture is decoded, without waiting for its group to fill. Nothing if that has failed.
    std::optional<Buffer<std::uint8_t>> take_gray(const Claim& claim);

    /// How many pictures it may hold at once: 0 until the engines have started.
    int capacity() const { return tuning::most_jpeg_groups * group_size_; }

private:
    struct Engines {
        DeviceId device;
        /// Null for an emulated device.
        std::unique_ptr<JpegEngines> hardware;
    };

    void start(const DeviceInfo& device);
    bool is_exact(const Engines& engines);
    void ship();

    Runtime& runtime_;
    const int threads_;
    const std::size_t expected_files_;
    /// For the files. From any other memory nvJPEG would copy them, while the GPU's other work waits. It is made only
    /// with the engines, since making it starts the GPUs.
    std::optional<ZeroCopyResource> pinned_;

    std::mutex mutex_;
    std::size_t files_on_cpu_ = 0;
    double seconds_on_cpu_ = 0;
    /// It does not change once it is set.
    std::optional<Engines> engines_;
    std::shared_ptr<Shipment> filling_;
    std::optional<Event> start_;
    Event last_ended_;

    // A group's end sets these without the lock, which its submitter may still hold.
    /// 0 until the engines have started, and once they have failed. Setting it publishes `pinned_`.
    std::atomic<int> group_size_{0};
    /// The pictures that have been taken, and are not decoded yet.
    std::atomic<int> backlog_{0};

    /// Its priority gives it a stream of its own: no search waits behind the engines, and no conversion behind a
    /// search.
    Queue queue_;
};

}  // namespace tandem::haar
