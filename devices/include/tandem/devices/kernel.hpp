#pragma once

// TANDEM_HIP: Tandem was built for HIP, which its CMake targets pass on.
// TANDEM_GPU_COMPILER: this file is compiled by a GPU compiler, so kernels get GPU code.
// TANDEM_ON_GPU: this is that compiler's pass for the GPU.
#ifndef TANDEM_HIP
#define TANDEM_HIP 0
#endif
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif
#if defined(__CUDACC__) || defined(__HIP__)
#define TANDEM_GPU_COMPILER 1
#else
#define TANDEM_GPU_COMPILER 0
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TANDEM_ON_GPU 1
#else
#define TANDEM_ON_GPU 0
#endif

/// Marks a kernel's body, and every function that it calls, as code for all devices.
#if TANDEM_GPU_COMPILER
#define TANDEM_KERNEL __host__ __device__
#else
#define TANDEM_KERNEL
#endif

/// As TANDEM_KERNEL, for a small function that must leave no call behind.
#define TANDEM_INLINE TANDEM_KERNEL inline __attribute__((always_inline))
