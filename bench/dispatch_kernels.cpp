#include "dispatch_kernels.hpp"

namespace tandem::bench {

struct Increment {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { ++data[i]; }
};

Event increment(Queue& queue, Buffer<int>& data) {
    return queue.dispatch(Grid{data.size()}, Increment{}, updates(data, each));
}

#if TANDEM_GPU_COMPILER

namespace {

constexpr int block_size = 256;

__global__ void increment_kernel(int* data, int size) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) ++data[i];
}

void check(cudaError_t status) {
    if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

class CudaIncrements final : public PlainCuda {
public:
    explicit CudaIncrements(int size) : size_(size) {
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        check(cudaMalloc(&data_, size * sizeof(int)));
        check(cudaMemsetAsync(data_, 0, size * sizeof(int), stream_));
    }

    ~CudaIncrements() override {
        cudaFree(data_);
        cudaStreamDestroy(stream_);
    }

    void increment(int launches) override {
        const int blocks = (size_ + block_size - 1) / block_size;
        for (int launch = 0; launch < launches; ++launch)
            increment_kernel<<<blocks, block_size, 0, stream_>>>(data_, size_);
        check(cudaStreamSynchronize(stream_));
    }

    int last_element() override {
        int value = 0;
        check(cudaMemcpy(&value, data_ + size_ - 1, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }

private:
    int size_;
    cudaStream_t stream_ = nullptr;
    int* data_ = nullptr;
};

}  // namespace

std::unique_ptr<PlainCuda> PlainCuda::make(int size) {
    return std::make_unique<CudaIncrements>(size);
}

#else

std::unique_ptr<PlainCuda> PlainCuda::make(int /*size*/) {
    return nullptr;
}

#endif

}  // namespace tandem::bench
