#pragma once

// Lets the NVIDIA headers of HIP 5 compile against CUDA 13: calls whose signature has changed are forwarded, and those
// that are gone report that they are not supported. With other versions it does nothing.

#if defined(__HIP_PLATFORM_NVIDIA__)
#pragma GCC system_header

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <hip/hip_version.h>
#if CUDART_VERSION >= 13000 && HIP_VERSION_MAJOR == 5
namespace hip_compat {
inline cudaMemLocation where(int dev) {
    cudaMemLocation l{};
    l.type = dev == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    l.id = dev < 0 ? 0 : dev;
    return l;
}
template <class... A>
cudaError_t gone(A&&...) {
    return cudaErrorNotSupported;
}
}  // namespace hip_compat
struct hip_compat_prop : cudaDeviceProp {
    int clockRate, memoryClockRate, computeMode, kernelExecTimeoutEnabled, cooperativeMultiDeviceLaunch;
};
inline cudaError_t cudaGetDeviceProperties(hip_compat_prop* p, int d) {
    *p = {};
    cudaError_t e = cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(p), d);
    if (!e) e = cudaDeviceGetAttribute(&p->clockRate, cudaDevAttrClockRate, d);
    if (!e) e = cudaDeviceGetAttribute(&p->memoryClockRate, cudaDevAttrMemoryClockRate, d);
    if (!e) e = cudaDeviceGetAttribute(&p->computeMode, cudaDevAttrComputeMode, d);
    if (!e) e = cudaDeviceGetAttribute(&p->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, d);
    return e;
}
inline cudaError_t cudaMemAdvise(const void* p, size_t n, cudaMemoryAdvise a, int d) {
    return cudaMemAdvise(p, n, a, hip_compat::where(d));
}
inline cudaError_t cudaMemPrefetchAsync(const void* p, size_t n, int d, cudaStream_t s) {
    return cudaMemPrefetchAsync(p, n, hip_compat::where(d), 0u, s);
}
inline CUresult cuCtxCreate(CUcontext* c, unsigned f, CUdevice d) {
    return cuCtxCreate(c, nullptr, f, d);
}
struct textureReference;
template <class T, int D, cudaTextureReadMode M>
struct hip_compat_texture;
#define cudaDeviceProp hip_compat_prop
#define texture hip_compat_texture
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrReserved96
#define cudaBindTexture hip_compat::gone
#define cudaBindTexture2D hip_compat::gone
#define cudaBindTextureToArray hip_compat::gone
#define cudaUnbindTexture hip_compat::gone
#define cudaGetTextureAlignmentOffset hip_compat::gone
#define cudaLaunchCooperativeKernelMultiDevice hip_compat::gone
#define cudaStreamGetCaptureInfo_v2 hip_compat::gone
#define cudaStreamUpdateCaptureDependencies(s, d, n, f) cudaStreamUpdateCaptureDependencies(s, d, nullptr, n, f)
#define cudaGraphAddDependencies(g, a, b, n) cudaGraphAddDependencies(g, a, b, nullptr, n)
#define cudaGraphRemoveDependencies(g, a, b, n) cudaGraphRemoveDependencies(g, a, b, nullptr, n)
#define cudaGraphGetEdges(g, a, b, n) cudaGraphGetEdges(g, a, b, nullptr, n)
#define cudaGraphNodeGetDependencies(x, d, n) cudaGraphNodeGetDependencies(x, d, nullptr, n)
#define cudaGraphNodeGetDependentNodes(x, d, n) cudaGraphNodeGetDependentNodes(x, d, nullptr, n)
#include <hip/hip_runtime_api.h>
#undef cudaDeviceProp
#undef texture
#undef cudaStreamUpdateCaptureDependencies
#undef cudaGraphAddDependencies
#undef cudaGraphRemoveDependencies
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#endif
#endif
