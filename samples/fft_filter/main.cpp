// Removes the high tone from each of many signals. The Fourier transforms are a kernel with a native body, and the
// filter between them an ordinary one. The scheduler shares all three between the CPU and the GPUs.

#include "fourier.hpp"

#include <tandem/tandem.hpp>

#include <cstdio>
#include <numbers>

namespace fft_filter {

using namespace tandem;

constexpr int cutoff = 100;
constexpr int row_count = 32;

struct LowPass {
    /// It also undoes the factor that the two transforms bring in.
    TANDEM_KERNEL void operator()(Item<2> at, View<Sample> spectra) const {
        const float gain = at[0] % signal_length < cutoff ? 1.0f / signal_length : 0.0f;
        spectra[at] = Sample{gain * spectra[at].real(), gain * spectra[at].imag()};
    }
};

/// Each signal has a tone of its own below the cutoff, and one above.
Sample tone(Index position, bool is_high) {
    const Index frequency = position / signal_length % cutoff + (is_high ? cutoff : 0);
    const auto turns = static_cast<float>(frequency * position % signal_length) / signal_length;
    return std::polar(1.0f, 2 * std::numbers::pi_v<float> * turns);
}

int run() {
    Runtime runtime;
    const std::vector<DeviceInfo> devices = runtime.devices();  // Waits for the GPUs, which so short a job would miss.
    const Fourier fourier;
    Queue queue{runtime};
    Buffer<Sample> signals{runtime, {signals_per_row * signal_length, row_count}};
    Index position = 0;
    for (Sample& sample : signals.overwrite()) {
        sample = tone(position, false) + tone(position, true);
        ++position;
    }

    const Event forward = fourier.transform(queue, signals, Direction::forward);
    queue.dispatch(Grid{signals_per_row * signal_length, row_count}, LowPass{}, updates(signals, each));
    fourier.transform(queue, signals, Direction::inverse);

    Index wrong = 0;
    position = 0;
    for (const Sample sample : signals.read()) wrong += std::norm(sample - tone(position++, false)) < 1e-8f ? 0 : 1;
    for (const DeviceInfo& device : devices) {
        Index transformed = 0;
        for (const ChunkRecord& chunk : forward.chunks())
            transformed += chunk.device == device.id ? chunk.slices.size() : 0;
        std::printf("%s transformed %ld signals\n", device.name.c_str(), transformed * signals_per_row);
    }
    std::printf("%ld of %ld samples differ from the low tone by more than 0.0001\n", wrong, signals.size());
    return wrong == 0 ? 0 : 1;
}

}  // namespace fft_filter

int main() try { return fft_filter::run(); } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
