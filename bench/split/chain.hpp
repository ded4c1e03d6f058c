#pragma once

#include <tandem/tandem.hpp>

namespace tandem::bench {

template <int Length>
TANDEM_INLINE float multiply_add_chain(float x, float y) {
    if constexpr (Length <= 1) {
        return y * 0.5F + x;
    } else {  // Unrolled by halves, since g++ does not vectorise a loop around a loop.
        return multiply_add_chain<Length - Length / 2>(x, multiply_add_chain<Length / 2>(x, y));
    }
}

/// The chain over all elements under `tbb::parallel_for`, in the best instruction set that the CPU has.
template <int Length>
void chain_with_tbb(const float* x, float* y, Index size);

}  // namespace tandem::bench
