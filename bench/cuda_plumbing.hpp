#pragma once

// What the hand-written CUDA peers share. All of it uses the current device, and throws std::runtime_error.

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <vector>

namespace tandem::bench::cuda {

inline void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A deleter. It drops the status, since a destructor cannot throw.
template <auto release>
struct ReleaseWith {
    void operator()(auto* handle) const { release(handle); }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], ReleaseWith<cudaFree>>;
template <class T>
using PinnedArray = std::unique_ptr<T[], ReleaseWith<cudaFreeHost>>;

template <class T>
DeviceArray<T> device_array(std::size_t count) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return DeviceArray<T>{memory};
}

template <class T>
PinnedArray<T> pinned_array(std::size_t count) {
    T* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(T)));
    return PinnedArray<T>{memory};
}

inline int multiprocessor_count() {
    int device = 0;
    int count = 0;
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
    return count;
}

/// A stream that does not wait for the default one.
class Stream {
public:
    Stream() {
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        stream_.reset(stream);
    }

    cudaStream_t get() const { return stream_.get(); }

    /// Also throws if one of this thread's launches was refused.
    void synchronize() const {
        check(cudaGetLastError());
        check(cudaStreamSynchronize(get()));
    }

    /// Waits for the copy.
    template <class T>
    DeviceArray<T> upload(const std::vector<T>& values) const {
        DeviceArray<T> array = device_array<T>(values.size());
        check(cudaMemcpyAsync(array.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, get()));
        synchronize();
        return array;
    }

    /// Waits for the copy.
    template <class T>
    std::vector<T> download(const DeviceArray<T>& array, std::size_t count) const {
        std::vector<T> values(count);
        check(cudaMemcpyAsync(values.data(), array.get(), count * sizeof(T), cudaMemcpyDeviceToHost, get()));
        synchronize();
        return values;
    }

private:
    std::unique_ptr<CUstream_st, ReleaseWith<cudaStreamDestroy>> stream_;
};

}  // namespace tandem::bench::cuda
