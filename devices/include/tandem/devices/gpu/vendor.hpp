#pragma once

// The one place that names the GPU vendor's API: TANDEM_GPU_API(Malloc) is cudaMalloc.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <span>
#include <string>

#define TANDEM_GPU_API(name) cuda##name

namespace tandem::detail::gpu {

using Status = cudaError_t;
using StreamHandle = cudaStream_t;
using EventHandle = cudaEvent_t;
using GraphHandle = cudaGraph_t;
using GraphNodeHandle = cudaGraphNode_t;
using ExecutableHandle = cudaGraphExec_t;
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

/// One call of a function that `find_function` gave.
struct FunctionCall {
    void* function;
    unsigned blocks[3];
    unsigned threads[3];
    unsigned scratch_bytes;
    void** arguments = nullptr;
};

/// A function of the driver, which is not linked, as CUDA 12.0 declares it. Null if it is not there.
template <class Function>
Function* find_in_driver(const char* name) {
    void* entry = nullptr;
    cudaGetDriverEntryPointByVersion(name, &entry, 12000, cudaEnableDefault, nullptr);
    return reinterpret_cast<Function*>(entry);
}

/// The driver's error codes are the runtime's. `device` is current.
template <class Function, class... Arguments>
Status call_driver(int device, Function* function, Arguments... arguments) {
    if (function == nullptr) return cudaErrorNotSupported;
    const auto call = [&] { return static_cast<Status>(function(arguments...)); };
    const Status status = call();
    // On a thread's first call the runtime has not yet bound the device's context to it.
    return status == cudaErrorDeviceUninitialized && cudaSetDevice(device) == cudaSuccess ? call() : status;
}

/// The same for a function that does not check for a context before it uses one.
template <class Function, class... Arguments>
Status call_driver_in_context(int device, Function* function, Arguments... arguments) {
    static auto* const get_context = find_in_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    CUcontext context = nullptr;
    Status status = call_driver(device, get_context, &context);
    if (status == cudaSuccess && context == nullptr) status = cudaSetDevice(device);
    return status == cudaSuccess ? call_driver(device, function, arguments...) : status;
}

/// Launches through the driver, which takes 5% less time than through the runtime library.
inline Status launch_function(const FunctionCall& call, StreamHandle stream, int device) {
    static auto* const launch = find_in_driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
    return call_driver(device, launch, static_cast<CUfunction>(call.function), call.blocks[0], call.blocks[1],
                       call.blocks[2], call.threads[0], call.threads[1], call.threads[2], call.scratch_bytes, stream,
                       call.arguments, nullptr);
}

inline CUDA_KERNEL_NODE_PARAMS node_parameters(const FunctionCall& call) {
    return {static_cast<CUfunction>(call.function),
            call.blocks[0],
            call.blocks[1],
            call.blocks[2],
            call.threads[0],
            call.threads[1],
            call.threads[2],
            call.scratch_bytes,
            call.arguments,
            nullptr,
            nullptr,
            nullptr};
}

inline Status add_to_graph(GraphNodeHandle* node, GraphHandle graph, std::span<const GraphNodeHandle> after,
                           const FunctionCall& call, int device) {
    static auto* const add = find_in_driver<decltype(cuGraphAddKernelNode)>("cuGraphAddKernelNode");
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(call);
    return call_driver_in_context(device, add, node, graph, after.data(), after.size(), &parameters);
}

/// Launches that are under way keep the old call.
inline Status change_in_graph(ExecutableHandle graph, GraphNodeHandle node, const FunctionCall& call, int device) {
    static auto* const change =
        find_in_driver<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams");
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(call);
    return call_driver_in_context(device, change, graph, node, &parameters);
}

inline int max_scratch_bytes(const Properties& properties) {
    return static_cast<int>(properties.sharedMemPerBlockOptin);
}

}  // namespace tandem::detail::gpu
