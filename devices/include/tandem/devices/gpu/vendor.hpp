#pragma once

// Maps CUDA's and HIP's runtime calls to one spelling: TANDEM_GPU_API(Malloc) is cudaMalloc or hipMalloc.

#include <tandem/devices/kernel.hpp>

#if !TANDEM_HIP
#include <cuda_runtime_api.h>
#define TANDEM_GPU_API(name) cuda##name
#else
#if defined(__HIP_PLATFORM_NVIDIA__)
#include <tandem/devices/gpu/hip5_on_cuda13.hpp>
#endif
#include <hip/hip_runtime_api.h>
#define TANDEM_GPU_API(name) hip##name
#endif

namespace tandem::detail::gpu {

using Status = TANDEM_GPU_API(Error_t);
using StreamHandle = TANDEM_GPU_API(Stream_t);
using EventHandle = TANDEM_GPU_API(Event_t);
using GraphHandle = TANDEM_GPU_API(Graph_t);
using GraphNodeHandle = TANDEM_GPU_API(GraphNode_t);
using ExecutableHandle = TANDEM_GPU_API(GraphExec_t);

/// The handle by which a kernel function is launched on the current device.
inline Status find_function(void** handle, const void* function) {
#if TANDEM_HIP
    *handle = const_cast<void*>(function);
    return hipSuccess;
#else
    return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(handle), function);
#endif
}

}  // namespace tandem::detail::gpu
