#include "fourier.hpp"

#include <cufft.h>

#include <map>
#include <mutex>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

namespace fft_filter {
namespace {

using namespace tandem;

void check(cufftResult result) {
    if (result != CUFFT_SUCCESS) throw Error("cuFFT failed with code " + std::to_string(result));
}

/// For one row, on the GPU that is current. It owns no work area, so that several streams can use it at once.
class Plan {
public:
    Plan() { check(cufftCreate(&handle_)); }
    ~Plan() { cufftDestroy(handle_); }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    void enqueue(const NativeStream& stream, Sample* first, Index row_count, Direction direction) {
        if (!is_made_) {
            check(cufftSetAutoAllocation(handle_, 0));
            check(cufftMakePlan1d(handle_, signal_length, CUFFT_C2C, signals_per_row, &work_bytes_));
            is_made_ = true;
        }
        check(cufftSetStream(handle_, stream.handle<cudaStream_t>()));
        check(cufftSetWorkArea(handle_, stream.temporary<std::byte>(static_cast<Index>(work_bytes_))));
        for (Index row = 0; row < row_count; ++row) {
            auto* data = reinterpret_cast<cufftComplex*>(first + row * signals_per_row * signal_length);
            check(cufftExecC2C(handle_, data, data, direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE));
        }
    }

private:
    cufftHandle handle_ = 0;
    bool is_made_ = false;
    std::size_t work_bytes_ = 0;
};

}  // namespace

struct Fourier::Tables {
    /// The first half of the roots of unity, clockwise.
    std::vector<Sample> roots;
    std::mutex mutex;
    std::map<DeviceId, Plan> plans;
};

namespace {

/// Cooley and Tukey's algorithm, in radix 2.
void transform_signal(Sample* signal, const std::vector<Sample>& roots, Direction direction) {
    for (int index = 1, reversed = 0; index < signal_length; ++index) {
        int bit = signal_length / 2;
        for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
        reversed ^= bit;
        if (index < reversed) std::swap(signal[index], signal[reversed]);
    }
    for (int half = 1; half < signal_length; half *= 2) {
        for (int first = 0; first < signal_length; first += 2 * half) {
            for (int offset = 0; offset < half; ++offset) {
                const Sample root = roots[offset * (signal_length / 2 / half)];
                const Sample odd =
                    signal[first + half + offset] * (direction == Direction::forward ? root : conj(root));
                signal[first + half + offset] = signal[first + offset] - odd;
                signal[first + offset] += odd;
            }
        }
    }
}

struct Transform {
    std::shared_ptr<Fourier::Tables> tables;
    Direction direction;

    void cpu(const Chunk& chunk, View<Sample> signals) const {
        Sample* first = &signals(0, chunk.slices.first);
        for (Index offset = 0; offset < chunk.size(); offset += signal_length)
            transform_signal(first + offset, tables->roots, direction);
    }

    /// The view holds device pointers here.
    void native(const NativeStream& stream, const Chunk& chunk, View<Sample> signals) const {
        const std::lock_guard lock{tables->mutex};
        tables->plans[stream.device()].enqueue(stream, signals.data(), chunk.slices.size(), direction);
    }
};

}  // namespace

Fourier::Fourier() : tables_(std::make_shared<Tables>()) {
    for (int step = 0; step < signal_length / 2; ++step)
        tables_->roots.emplace_back(std::polar(1.0, -2 * std::numbers::pi * step / signal_length));
}

Event Fourier::transform(Queue& queue, Buffer<Sample>& signals, Direction direction) const {
    return queue.dispatch(Grid{signals_per_row * signal_length, signals.shape()[1]}, Transform{tables_, direction},
                          updates(signals, each));
}

}  // namespace fft_filter
