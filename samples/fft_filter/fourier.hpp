#pragma once

#include <tandem/runtime/queue.hpp>

#include <complex>
#include <memory>

namespace fft_filter {

using Sample = std::complex<float>;

inline constexpr int signal_length = 1024;
/// A row of a buffer has this many signals side by side. cuFFT plans for a fixed number, so devices share whole rows.
inline constexpr int signals_per_row = 256;

enum class Direction { forward, inverse };

/// Fourier transforms, by cuFFT on a GPU and by plain code on the CPU. Neither direction scales.
class Fourier {
public:
    Fourier();

    /// Transforms each signal in place.
    tandem::Event transform(tandem::Queue& queue, tandem::Buffer<Sample>& signals, Direction direction) const;

    struct Tables;

private:
    std::shared_ptr<Tables> tables_;
};

}  // namespace fft_filter
