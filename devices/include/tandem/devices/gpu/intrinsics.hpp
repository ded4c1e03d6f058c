#pragma once

// The GPU instructions that Group, Warp and the resident kernel are built on.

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

__device__ inline std::uint64_t nanoseconds() {
    std::uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

/// Reads 16 aligned bytes of host memory, and makes later reads see all that was written before those.
__device__ inline uint4 acquire_from_host(const void* address) {
    uint4 value;
    asm volatile("ld.acquire.sys.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                 : "l"(address)
                 : "memory");
    return value;
}

/// Writes to host memory, after all earlier writes that the thread has seen.
__device__ inline void release_to_host(std::uint64_t* address, std::uint64_t value) {
    asm volatile("st.release.sys.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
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

/// The word of lane `source`, which is the same in all lanes of a whole warp.
__device__ inline unsigned broadcast_in_full_warp(unsigned word, int source, [[maybe_unused]] int lane) {
#if __CUDA_ARCH__ >= 800
    // Unlike a shuffle, a reduction leaves the path to shared memory free, and its result in a uniform register.
    return __reduce_or_sync(~0U, lane == source ? word : 0);
#else
    return __shfl_sync(~0U, word, source);
#endif
}

template <class T>
__device__ T* hide_shared_address(T* pointer) {
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(pointer));
    asm volatile("" : "+r"(address));
    return static_cast<T*>(__cvta_shared_to_generic(address));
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
