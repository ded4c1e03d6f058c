#pragma once

// The one place that names the GPU vendor's API: TANDEM_GPU_API(Malloc) is cudaMalloc.

#include <cuda_runtime_api.h>

#include <string>

#define TANDEM_GPU_API(name) cuda##name

namespace tandem::detail::gpu {

using Status = cudaError_t;
using StreamHandle = cudaStream_t;
using EventHandle = cudaEvent_t;
using Properties = cudaDeviceProp;

inline std::string architecture(const Properties& properties) {
    return "sm_" + std::to_string(properties.major * 10 + properties.minor);
}

/// Whether the address is in device memory, or in host memory that somebody has pinned.
inline bool is_known_to_driver(const void* address) {
    cudaPointerAttributes attributes{};
    return cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
           attributes.type != cudaMemoryTypeUnregistered;
}

/// What to launch a kernel function by. The handle is for all devices, and spares each launch a look-up.
inline const void* launch_handle(const void* function) {
    cudaKernel_t kernel = nullptr;
    return cudaGetKernel(&kernel, function) == cudaSuccess ? kernel : function;
}

inline int max_scratch_bytes(const Properties& properties) {
    return static_cast<int>(properties.sharedMemPerBlockOptin);
}

}  // namespace tandem::detail::gpu
