#pragma once

// Maps what the algorithms take from CUB, or with AMD's compiler from rocPRIM, to one spelling.
//
// All `Threads` of a workgroup make the calls that name them, and pass a barrier before they make the same one again.
// Each thread holds a run of `Count` neighbouring elements. The other calls are made twice: without memory they tell
// how much they need.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/vendor.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/queues/range.hpp>

#include <climits>

#if defined(__HIP__)
#include <iostream>  // rocPRIM 5 uses it without saying so.

#include <rocprim/block/block_load.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/block/block_store.hpp>
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#else
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#endif

// rocPRIM and earlier versions of CUB have no merge, or one that counts in 32 bits.
#if CUB_VERSION >= 300000
#define TANDEM_HAS_GPU_MERGE 1
#include <cub/device/device_merge.cuh>
#else
#define TANDEM_HAS_GPU_MERGE 0
#endif

namespace tandem::detail::primitives {

/// Room for a `T` in shared memory, where no constructor can run.
template <class T>
struct Uninitialized {
    __device__ T& get() { return reinterpret_cast<T&>(bytes); }

    alignas(T) unsigned char bytes[sizeof(T)];
};

#if defined(__HIP__)

template <int Threads, class T, int Count>
__device__ void load(const T* in, T (&values)[Count], int size, const T& filler) {
    using Load = rocprim::block_load<T, Threads, Count, rocprim::block_load_method::block_load_transpose>;
    __shared__ typename Load::storage_type storage;
    Load{}.load(in, values, size, filler, storage);
}

template <int Threads, class T, int Count>
__device__ void store(T* out, T (&values)[Count], int size) {
    using Store = rocprim::block_store<T, Threads, Count, rocprim::block_store_method::block_store_transpose>;
    __shared__ typename Store::storage_type storage;
    Store{}.store(out, values, size, storage);
}

/// Each thread's inclusive total. rocPRIM's exclusive scan needs an identity, and its reduction may swap operands.
template <int Threads, class T, class Operation>
__device__ Uninitialized<T>* scan_into_shared(const T& value, const Operation& operation) {
    using Scan = rocprim::block_scan<T, Threads>;
    __shared__ typename Scan::storage_type storage;
    __shared__ Uninitialized<T> totals[Threads];
    T total = value;
    Scan{}.inclusive_scan(value, total, storage, operation);
    totals[threadIdx.x].get() = total;
    __syncthreads();
    return totals;
}

template <int Threads, class T, class Operation>
__device__ T reduce(const T& value, const Operation& operation, int threads) {
    return scan_into_shared<Threads>(value, operation)[threads - 1].get();
}

template <int Threads, class T, class Operation>
__device__ T scan_before(const T& value, const Operation& operation, T& all) {
    Uninitialized<T>* totals = scan_into_shared<Threads>(value, operation);
    all = totals[Threads - 1].get();
    return totals[threadIdx.x == 0 ? 0 : threadIdx.x - 1].get();
}

template <bool Descends, class T>
gpu::Status radix_sort(void* memory, std::size_t& bytes, const T* in, T* out, Index size, gpu::StreamHandle stream) {
    if constexpr (Descends) {
        return rocprim::radix_sort_keys_desc(memory, bytes, in, out, size, 0, 8 * sizeof(T), stream);
    } else {
        return rocprim::radix_sort_keys(memory, bytes, in, out, size, 0, 8 * sizeof(T), stream);
    }
}

template <class T, class Compare>
gpu::Status merge_sort(void* memory, std::size_t& bytes, const T* in, T* out, Index size, const Compare& compare,
                       gpu::StreamHandle stream) {
    if (size > UINT_MAX) throw Error("rocPRIM cannot sort 2^32 elements or more with this comparison");
    return rocprim::merge_sort(memory, bytes, in, out, size, compare, stream);
}

#else

inline gpu::Status as_status(cudaError_t status) {
#if TANDEM_HIP
    return hipCUDAErrorTohipError(status);
#else
    return status;
#endif
}

/// Those from `size` on are `filler`.
template <int Threads, class T, int Count>
__device__ void load(const T* in, T (&values)[Count], int size, const T& filler) {
    using Load =
        cub::BlockLoad<T, Threads, Count, Count == 1 ? cub::BLOCK_LOAD_DIRECT : cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    __shared__ typename Load::TempStorage storage;
    size == Threads* Count ? Load{storage}.Load(in, values) : Load{storage}.Load(in, values, size, filler);
}

template <int Threads, class T, int Count>
__device__ void store(T* out, T (&values)[Count], int size) {
    using Store =
        cub::BlockStore<T, Threads, Count, Count == 1 ? cub::BLOCK_STORE_DIRECT : cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ typename Store::TempStorage storage;
    size == Threads* Count ? Store{storage}.Store(out, values) : Store{storage}.Store(out, values, size);
}

/// Over the first `threads`, in their order. Only the first thread's result is valid.
template <int Threads, class T, class Operation>
__device__ T reduce(const T& value, const Operation& operation, int threads) {
    using Reduce = cub::BlockReduce<T, Threads>;
    __shared__ typename Reduce::TempStorage storage;
    return Reduce{storage}.Reduce(value, operation, threads);
}

/// The total of the threads before the caller, which for the first is not valid.
template <int Threads, class T, class Operation>
__device__ T scan_before(const T& value, const Operation& operation, T& all) {
    using Scan = cub::BlockScan<T, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    T before;
    Scan{storage}.ExclusiveScan(value, before, operation, all);
    return before;
}

template <bool Descends, class T>
gpu::Status radix_sort(void* memory, std::size_t& bytes, const T* in, T* out, Index size, gpu::StreamHandle stream) {
    using Sort = cub::DeviceRadixSort;
    if constexpr (Descends) {
        return as_status(Sort::SortKeysDescending(memory, bytes, in, out, size, 0, 8 * sizeof(T), stream));
    } else {
        return as_status(Sort::SortKeys(memory, bytes, in, out, size, 0, 8 * sizeof(T), stream));
    }
}

template <class T, class Compare>
gpu::Status merge_sort(void* memory, std::size_t& bytes, const T* in, T* out, Index size, const Compare& compare,
                       gpu::StreamHandle stream) {
    return as_status(cub::DeviceMergeSort::SortKeysCopy(memory, bytes, in, out, size, compare, stream));
}

#endif

#if TANDEM_HAS_GPU_MERGE
template <class Run, class T, class Compare>
gpu::Status merge(void* memory, std::size_t& bytes, Run one, Run other, T* out, const Compare& compare,
                  gpu::StreamHandle stream) {
    return as_status(cub::DeviceMerge::MergeKeys(memory, bytes, one.data(), std::ssize(one), other.data(),
                                                 std::ssize(other), out, compare, stream));
}
#endif

}  // namespace tandem::detail::primitives

#endif
