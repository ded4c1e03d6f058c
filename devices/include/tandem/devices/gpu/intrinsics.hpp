#pragma once

// The GPU instructions that Group and Warp are built on.

#include <tandem/devices/kernel.hpp>

#if TANDEM_ON_GPU

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tandem::detail::gpu {

constexpr int warp_width = 32;

__device__ inline void synchronize_group() {
    __syncthreads();
}

__device__ inline void synchronize_warp(std::uint64_t lanes) {
    __syncwarp(static_cast<unsigned>(lanes));
}

__device__ inline void trap() {
    __trap();
}

__device__ inline std::uint64_t ballot(std::uint64_t lanes, bool vote) {
    return __ballot_sync(static_cast<unsigned>(lanes), vote);
}

template <class T>
__device__ T shuffle(std::uint64_t lanes, T value, int source) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned& word : words) word = __shfl_sync(static_cast<unsigned>(lanes), word, source);
    memcpy(&value, words, sizeof(T));
    return value;
}

/// The sum over a whole warp, in every lane.
template <class T>
__device__ T sum_of_full_warp(T value, int lane) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
        return __reduce_add_sync(~0U, value);
    } else
#endif
    {
        for (int distance = warp_width / 2; distance > 0; distance /= 2) value += shuffle(~0U, value, lane ^ distance);
        return value;
    }
}

}  // namespace tandem::detail::gpu

#endif
