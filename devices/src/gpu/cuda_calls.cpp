#include "gpu/vendor_calls.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <type_traits>

namespace tandem::detail::gpu {
namespace {

constexpr unsigned edge_data_version = 12030;
constexpr unsigned partition_version = 12050;
constexpr int first_awaiting_architecture = 90;

int attribute(cudaDeviceAttr which, int device) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, device);
    return value;
}

/// A function of the driver, which is not linked, as that version of CUDA declares it. Null if it is not there.
template <class Function>
Function* find_in_driver(const char* name, unsigned version = 12000) {
    void* entry = nullptr;
    cudaGetDriverEntryPointByVersion(name, &entry, version, cudaEnableDefault, nullptr);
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

CUDA_KERNEL_NODE_PARAMS node_parameters(const FunctionCall& call) {
    return {static_cast<CUfunction>(call.function->handle),
            call.blocks[0],
            call.blocks[1],
            call.blocks[2],
            call.block.threads[0],
            call.block.threads[1],
            call.block.threads[2],
            call.block.scratch_bytes,
            call.arguments.addresses,
            nullptr,
            nullptr,
            nullptr};
}

}  // namespace

Make make_of(const Properties& properties, int device) {
    return {"sm_" + std::to_string(properties.major * 10 + properties.minor),
            static_cast<int>(properties.sharedMemPerBlockOptin),
            attribute(cudaDevAttrClockRate, device),
            attribute(cudaDevAttrMemoryClockRate, device),
            properties.concurrentManagedAccess != 0,
            properties.pageableMemoryAccess != 0};
}

bool is_known_to_driver(const void* address) {
    cudaPointerAttributes attributes{};
    return cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
           attributes.type != cudaMemoryTypeUnregistered;
}

Status allocate_mapped(void** pages, std::size_t bytes) {
    return cudaHostAlloc(pages, bytes, cudaHostAllocMapped);
}

Status free_mapped(void* pages) {
    return cudaFreeHost(pages);
}

bool awaits_predecessor(void* handle, int device) {
    static auto* const get = find_in_driver<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute");
    int architecture = 0;
    call_driver_in_context(device, get, &architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, static_cast<CUfunction>(handle));
    return architecture >= first_awaiting_architecture;
}

int count_blocks_per_unit(void* handle, const BlockShape& block, int device) {
    static auto* const count = find_in_driver<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(
        "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    int blocks = 0;
    call_driver_in_context(device, count, &blocks, static_cast<CUfunction>(handle), block.size(), block.scratch_bytes);
    return blocks;
}

// Launches through the driver, which takes 5% less time than through the runtime library.
Status launch_function(const FunctionCall& call, StreamHandle stream, int device) {
    static auto* const launch = find_in_driver<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    const auto& [threads, scratch_bytes] = call.block;
    const CUlaunchConfig configuration{
        call.blocks[0], call.blocks[1], call.blocks[2], threads[0], threads[1],
        threads[2],     scratch_bytes,  stream,         &early,     call.function->starts_early ? 1U : 0U};
    return call_driver(device, launch, &configuration, static_cast<CUfunction>(call.function->handle),
                       call.arguments.addresses, nullptr);
}

Status add_to_graph(GraphNodeHandle* node, GraphHandle graph, std::span<const GraphNodeHandle> after,
                    const FunctionCall& call, int device) {
    static auto* const add = find_in_driver<decltype(cuGraphAddKernelNode)>("cuGraphAddKernelNode");
    static auto* const link = find_in_driver<std::remove_pointer_t<PFN_cuGraphAddDependencies_v12030>>(
        "cuGraphAddDependencies", edge_data_version);
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(call);
    const bool is_early = call.function->starts_early && after.size() == 1 && link != nullptr;
    const Status status =
        call_driver_in_context(device, add, node, graph, after.data(), is_early ? 0 : after.size(), &parameters);
    if (status != cudaSuccess || !is_early) return status;
    CUgraphEdgeData edge{};
    edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    return call_driver(device, link, graph, after.data(), node, &edge, 1);
}

Status change_in_graph(ExecutableHandle graph, GraphNodeHandle node, const FunctionCall& call, int device) {
    static auto* const change =
        find_in_driver<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams");
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(call);
    return call_driver_in_context(device, change, graph, node, &parameters);
}

// A partition is a green context.
Status make_partition(PartitionHandle* partition, int* units, int device) {
    Status status = cudaSuccess;
    const auto step = [&](auto* function, auto... arguments) {
        if (status == cudaSuccess) status = call_driver_in_context(device, function, arguments...);
    };
#define TANDEM_DRIVER(name) find_in_driver<decltype(name)>(#name, partition_version)
    CUdevResource all{};
    CUdevResource part{};
    CUdevResourceDesc description = nullptr;
    unsigned parts = 1;
    step(TANDEM_DRIVER(cuDeviceGetDevResource), device, &all, CU_DEV_RESOURCE_TYPE_SM);
    step(TANDEM_DRIVER(cuDevSmResourceSplitByCount), &part, &parts, &all, nullptr,
         CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, *units);
    step(TANDEM_DRIVER(cuDevResourceGenerateDesc), &description, &part, 1);
    step(TANDEM_DRIVER(cuGreenCtxCreate), reinterpret_cast<CUgreenCtx*>(partition), description, device,
         CU_GREEN_CTX_DEFAULT_STREAM);
#undef TANDEM_DRIVER
    *units = static_cast<int>(part.sm.smCount);
    return status;
}

Status make_stream_in(PartitionHandle partition, StreamHandle* stream, int priority, int device) {
    static auto* const make =
        find_in_driver<decltype(cuGreenCtxStreamCreate)>("cuGreenCtxStreamCreate", partition_version);
    return call_driver(device, make, stream, reinterpret_cast<CUgreenCtx>(partition), CU_STREAM_NON_BLOCKING, priority);
}

void destroy_partition(PartitionHandle partition) {
    static auto* const destroy = find_in_driver<decltype(cuGreenCtxDestroy)>("cuGreenCtxDestroy", partition_version);
    destroy(reinterpret_cast<CUgreenCtx>(partition));
}

}  // namespace tandem::detail::gpu
