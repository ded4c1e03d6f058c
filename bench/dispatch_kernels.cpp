#include "dispatch_kernels.hpp"

namespace tandem::bench {

template <int Amount>
struct AddFixed {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { data[i] += Amount; }
};

struct Churn {
    /// Never written, which the compiler cannot know.
    float* sink;

    TANDEM_KERNEL void operator()(Item<2> at) const {
        auto value = static_cast<float>(at[0] + at[1]);
        for (int step = 0; step < 256; ++step) value = value * 0.99F + 1;
        if (value < 0) *sink = value;
    }
};

Event add_one(Queue& queue, Buffer<int>& data) {
    return queue.dispatch(Grid{data.size()}, AddFixed<1>{}, updates(data, each));
}

Event add_one(Queue& queue, Buffer<int>& data, DeviceSet devices) {
    return queue.dispatch(Grid{data.size()}, AddFixed<1>{}, updates(data, each), on(devices));
}

Event add_two(Queue& queue, Buffer<int>& data) {
    return queue.dispatch(Grid{data.size()}, AddFixed<2>{}, updates(data, each));
}

ResidentKernels resident_additions() {
    return resident<AddFixed<1>, AddFixed<2>>();
}

GraphNodeOf<Add> record_addition(Graph& graph, Buffer<int>& data) {
    return graph.dispatch(Grid{data.size()}, Add{1}, updates(data, each));
}

Event keep_busy(Queue& queue, Index rows, DeviceId device) {
    return queue.dispatch(Grid{1 << 16, rows}, Churn{nullptr}, on({device}));
}

#if TANDEM_GPU_COMPILER

namespace {

constexpr int block_size = 256;

__global__ void add_kernel(int* data, int size, int amount) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) data[i] += amount;
}

template <int Amount>
__global__ void add_fixed_kernel(int* data, int size) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) data[i] += Amount;
}

void check(cudaError_t status) {
    if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

class CudaAdditions final : public PlainCuda {
public:
    explicit CudaAdditions(int size) : size_(size) {
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        check(cudaMalloc(&data_, size * sizeof(int)));
        check(cudaMemsetAsync(data_, 0, size * sizeof(int), stream_));
    }

    ~CudaAdditions() override {
        if (executable_ != nullptr) cudaGraphExecDestroy(executable_);
        if (graph_ != nullptr) cudaGraphDestroy(graph_);
        cudaFree(data_);
        cudaStreamDestroy(stream_);
    }

    void launch(int launches) override {
        for (int count = 0; count < launches; ++count) {
            (launched_++ % 2 == 0 ? add_fixed_kernel<1> : add_fixed_kernel<2>)<<<blocks(), block_size, 0, stream_>>>(
                data_, size_);
        }
        check(cudaStreamSynchronize(stream_));
    }

    void record(int kernels) override {
        check(cudaGraphCreate(&graph_, 0));
        cudaGraphNode_t last = nullptr;
        for (int kernel = 0; kernel < kernels; ++kernel) {
            const cudaGraphNode_t before = last;
            with_parameters(1, [&](auto* parameters) {
                return cudaGraphAddKernelNode(&last, graph_, &before, kernel > 0 ? 1 : 0, parameters);
            });
            if (kernel == 0) first_ = last;
        }
        check(cudaGraphInstantiate(&executable_, graph_, 0));
    }

    void change_first(int amount) override {
        with_parameters(amount, [&](auto* parameters) {
            return cudaGraphExecKernelNodeSetParams(executable_, first_, parameters);
        });
    }

    void replay() override {
        check(cudaGraphLaunch(executable_, stream_));
        check(cudaStreamSynchronize(stream_));
    }

    int last_element() override {
        int value = 0;
        check(cudaMemcpy(&value, data_ + size_ - 1, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }

private:
    unsigned blocks() const { return (size_ + block_size - 1) / block_size; }

    template <class Call>
    void with_parameters(int amount, Call call) {
        void* arguments[] = {&data_, &size_, &amount};
        const cudaKernelNodeParams parameters{
            reinterpret_cast<void*>(add_kernel), blocks(), block_size, 0, arguments, nullptr};
        check(call(&parameters));
    }

    int size_;
    unsigned launched_ = 0;
    cudaGraph_t graph_ = nullptr;
    cudaGraphNode_t first_ = nullptr;
    cudaGraphExec_t executable_ = nullptr;
    cudaStream_t stream_ = nullptr;
    int* data_ = nullptr;
};

}  // namespace

std::unique_ptr<PlainCuda> PlainCuda::make(int size) {
    return std::make_unique<CudaAdditions>(size);
}

#else

std::unique_ptr<PlainCuda> PlainCuda::make(int /*size*/) {
    return nullptr;
}

#endif

}  // namespace tandem::bench
