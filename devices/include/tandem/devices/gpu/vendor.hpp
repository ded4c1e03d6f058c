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

/// The driver's handle, on the current device, for a kernel function.
inline Status find_function(void** handle, const void* function) {
    return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(handle), function);
}

/// Launches through the driver, which takes 5% less time than through the runtime library. `device` is current.
inline Status launch_function(void* handle, const unsigned (&blocks)[3], const unsigned (&threads)[3],
                              unsigned scratch_bytes, StreamHandle stream, void** arguments, int device) {
    // The signature of cuLaunchKernel, whose error codes are the runtime's.
    using Launcher = Status(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle,
                            void**, void**);
    static Launcher* const launcher = [] {
        void* entry = nullptr;
        cudaGetDriverEntryPointByVersion("cuLaunchKernel", &entry, 12000, cudaEnableDefault, nullptr);
        return reinterpret_cast<Launcher*>(entry);
    }();
    if (launcher == nullptr) return cudaErrorNotSupported;
    const auto launch = [&] {
        return launcher(handle, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2], scratch_bytes,
                        stream, arguments, nullptr);
    };
    const Status status = launch();
    // On a thread's first call the runtime has not yet bound the device's context to it.
    return status == cudaErrorDeviceUninitialized && cudaSetDevice(device) == cudaSuccess ? launch() : status;
}

inline int max_scratch_bytes(const Properties& properties) {
    return static_cast<int>(properties.sharedMemPerBlockOptin);
}

}  // namespace tandem::detail::gpu
