#pragma once

// What one workgroup of a GPU does with a tile. All of its threads call these functions together.

#include <tandem/algorithms/detail/tiles.hpp>
#include <tandem/algorithms/detail/vendor.hpp>

#if TANDEM_GPU_COMPILER

#include <functional>

namespace tandem::detail {

/// The elements that a workgroup holds at one time, each thread a run of them.
template <class T, class Total>
class Batch {
public:
    static constexpr int largest = sizeof(T) > sizeof(Total) ? sizeof(T) : sizeof(Total);
    static constexpr int per_thread = largest <= 4 ? 16 : largest <= 16 ? 64 / largest : 1;
    static constexpr int capacity = Tiles::workgroup_size * per_thread;

    /// Loads as many of `count` elements, 1 or more, as it can hold.
    __device__ Batch(const T* in, Index count) : size_(static_cast<int>(count < capacity ? count : capacity)) {
        T loaded[per_thread];
        // The rest is filled with a real element, so that the user's operation never meets one that was made up.
        primitives::load<Tiles::workgroup_size>(in, loaded, size_, in[0]);
        for (int place = 0; place < per_thread; ++place) values_[place] = static_cast<Total>(loaded[place]);
        __syncthreads();
    }

    __device__ void store(Total* out) {
        primitives::store<Tiles::workgroup_size>(out, values_, size_);
        __syncthreads();
    }

    /// Only the first thread's result is valid.
    template <class Operation>
    __device__ Total fold(const Operation& operation) const {
        const int threads = (size_ + per_thread - 1) / per_thread;
        const Total total = primitives::reduce<Tiles::workgroup_size>(fold_own(operation), operation, threads);
        __syncthreads();
        return total;
    }

    /// Scans behind `carry`, if there is one, and moves that on. Without one, the scan must be inclusive.
    template <class Operation>
    __device__ void scan(const Operation& operation, bool is_inclusive, bool has_carry, Total& carry) {
        Total all;
        Total running = primitives::scan_before<Tiles::workgroup_size>(fold_own(operation), operation, all);
        if (has_carry) running = threadIdx.x == 0 ? carry : operation(carry, running);
        const bool starts = !has_carry && threadIdx.x == 0;
        for (int place = 0; place < per_thread; ++place) {
            const Total next = starts && place == 0 ? values_[0] : operation(running, values_[place]);
            values_[place] = is_inclusive ? next : running;
            running = next;
        }
        carry = has_carry ? operation(carry, all) : all;
        __syncthreads();
    }

private:
    template <class Operation>
    __device__ Total fold_own(const Operation& operation) const {
        const int own = size_ - static_cast<int>(threadIdx.x) * per_thread;
        Total total = values_[0];
        for (int place = 1; place < per_thread; ++place) {
            if (place < own) total = operation(total, values_[place]);
        }
        return total;
    }

    int size_;
    Total values_[per_thread];
};

/// Combines 1 or more elements in their order. Every thread gets the result.
template <class Total, class T, class Operation>
__device__ Total fold_on_gpu(const T* in, Index count, const Operation& operation) {
    __shared__ primitives::Uninitialized<Total> shared;
    for (Index done = 0; done < count; done += Batch<T, Total>::capacity) {
        const Total part = Batch<T, Total>{in + done, count - done}.fold(operation);
        if (threadIdx.x == 0) shared.get() = done == 0 ? part : operation(shared.get(), part);
    }
    __syncthreads();
    return shared.get();
}

/// The sum of `value` over the threads before the caller, and over all.
__device__ inline int sum_before(int value, int& all) {
    const int before = primitives::scan_before<Tiles::workgroup_size>(value, std::plus<int>{}, all);
    __syncthreads();
    return threadIdx.x == 0 ? 0 : before;
}

}  // namespace tandem::detail

#endif
