#pragma once

// Sorting and merging on a GPU's stream.

#include <tandem/algorithms/detail/merging.hpp>
#include <tandem/algorithms/detail/vendor.hpp>
#include <tandem/devices/native_stream.hpp>
#include <tandem/queues/error.hpp>

#if TANDEM_GPU_COMPILER

#include <concepts>
#include <functional>
#include <string>

namespace tandem::detail {

template <class Compare, class T>
concept Ascends = std::same_as<Compare, std::less<>> || std::same_as<Compare, std::less<T>> ||
    std::same_as<Compare, std::ranges::less>;
template <class Compare, class T>
concept Descends = std::same_as<Compare, std::greater<>> || std::same_as<Compare, std::greater<T>> ||
    std::same_as<Compare, std::ranges::greater>;
template <class T>
concept RadixKey = std::is_arithmetic_v<T> && sizeof(T) <= 8;

inline void check_sort_call(gpu::Status status) {
    if (status != TANDEM_GPU_API(Success))
        throw Error(std::string{"the GPU could not sort: "} + TANDEM_GPU_API(GetErrorString)(status));
}

/// Calls `call(temporary memory, its size, stream)` twice, as the vendor asks: for the size, and then for the work.
template <class Call>
void with_temporary(const NativeStream& stream, Call call) {
    const auto handle = stream.handle<gpu::StreamHandle>();
    std::size_t bytes = 0;
    check_sort_call(call(nullptr, bytes, handle));
    check_sort_call(call(stream.temporary<std::byte>(static_cast<Index>(bytes)), bytes, handle));
}

template <class T, class Compare>
void sort_on_gpu(const NativeStream& stream, const T* in, T* out, Index size, const Compare& compare) {
    with_temporary(stream, [&](void* memory, std::size_t& bytes, gpu::StreamHandle handle) {
        if constexpr (RadixKey<T> && (Ascends<Compare, T> || Descends<Compare, T>)) {
            return primitives::radix_sort<Descends<Compare, T>>(memory, bytes, in, out, size, handle);
        } else {
            return primitives::merge_sort(memory, bytes, in, out, size, compare, handle);
        }
    });
}

/// The runs lie side by side, and have `size` elements together.
template <class T, class Compare>
void merge_on_gpu(const NativeStream& stream, std::span<const SortedRun<T>> runs, T* out, Index size,
                  const Compare& compare) {
    if (runs.size() == 1) {
        return check_sort_call(TANDEM_GPU_API(MemcpyAsync)(out, runs[0].data(), runs[0].size_bytes(),
                                                           TANDEM_GPU_API(MemcpyDefault),
                                                           stream.handle<gpu::StreamHandle>()));
    }
#if TANDEM_HAS_GPU_MERGE
    merge_all(runs, out, stream.temporary<T>(size), [&](SortedRun<T> one, SortedRun<T> other, T* target) {
        with_temporary(stream, [&](void* memory, std::size_t& bytes, gpu::StreamHandle handle) {
            return primitives::merge(memory, bytes, one, other, target, compare, handle);
        });
    });
#else
    sort_on_gpu(stream, runs[0].data(), out, size, compare);
#endif
}

}  // namespace tandem::detail

#endif
