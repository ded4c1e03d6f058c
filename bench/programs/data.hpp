#pragma once

#include <tandem/tandem.hpp>

#include <cmath>
#include <cstdint>

namespace programs {

/// Stands in for a random generator, whose serial steps would take longer than the work that is measured.
TANDEM_INLINE std::uint32_t scrambled(std::uint32_t bits) {
    bits = (bits + 1) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
    return bits ^ (bits >> 13);
}

/// At least 0 and below 1, with the same bits on every device.
TANDEM_INLINE float noise(tandem::Index index) {
    return static_cast<float>(static_cast<int>(scrambled(static_cast<std::uint32_t>(index)) >> 8)) * 0x1p-24f;
}

/// A NaN is close to nothing.
inline bool is_close(double value, double expected, double tolerance) {
    return std::abs(value - expected) <= tolerance;
}

inline constexpr int sample_count = 1000;

/// Whether `holds` is true of `samples` indices that are spread evenly from 0 to `size - 1`.
template <class Predicate>
bool holds_at_samples(tandem::Index size, Predicate holds, int samples = sample_count) {
    for (int sample = 0; sample < samples; ++sample) {
        if (!holds(sample * (size - 1) / (samples - 1))) return false;
    }
    return true;
}

}  // namespace programs
