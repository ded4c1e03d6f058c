#include "native_kernels.hpp"

namespace tandem::test {

#if TANDEM_GPU_COMPILER

namespace {

constexpr int block_size = 256;

void check(TANDEM_GPU_API(Error_t) status) {
    if (status != TANDEM_GPU_API(Success)) throw Error(TANDEM_GPU_API(GetErrorString)(status));
}

__global__ void add_and_count(int* data, const int* copy, Index size, int* count) {
    const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < size) data[i] += copy[i];
    if (i == 0) *count = static_cast<int>(size);
}

__global__ void add_late(int* data, Index size, int amount) {
    constexpr long long cycles = 5'000'000;
    for (const long long start = clock64(); clock64() - start < cycles;) continue;
    for (Index i = threadIdx.x; i < size; i += blockDim.x) data[i] += amount;
}

class VendorStream final : public OwnStream {
public:
    VendorStream() {
        check(TANDEM_GPU_API(StreamCreateWithFlags)(&stream_, TANDEM_GPU_API(StreamNonBlocking)));
        check(TANDEM_GPU_API(Malloc)(&memory_, 1 << 22));
    }

    ~VendorStream() override {
        static_cast<void>(TANDEM_GPU_API(Free)(memory_));
        static_cast<void>(TANDEM_GPU_API(StreamDestroy)(stream_));
    }

    void* handle() const override { return stream_; }
    void add_slowly(int* data, Index size, int amount) override {
        add_late<<<1, block_size, 0, stream_>>>(data, size, amount);
    }
    void synchronize_device() override { check(TANDEM_GPU_API(DeviceSynchronize)()); }

    bool capture(const std::function<void()>& meanwhile) override {
        check(TANDEM_GPU_API(StreamBeginCapture)(stream_, TANDEM_GPU_API(StreamCaptureModeGlobal)));
        check(TANDEM_GPU_API(MemsetAsync)(memory_, 0, 64, stream_));
        meanwhile();
        TANDEM_GPU_API(Graph_t) graph = nullptr;
        if (TANDEM_GPU_API(StreamEndCapture)(stream_, &graph) != TANDEM_GPU_API(Success)) return false;
        check(TANDEM_GPU_API(GraphDestroy)(graph));
        return true;
    }

private:
    TANDEM_GPU_API(Stream_t) stream_ = nullptr;
    void* memory_ = nullptr;
};

}  // namespace

void add_slowly(const NativeStream& stream, View<int> data, int amount) {
    add_late<<<1, block_size, 0, stream.handle<TANDEM_GPU_API(Stream_t)>()>>>(data.data(), data.size(), amount);
}

std::unique_ptr<OwnStream> OwnStream::make() {
    return std::make_unique<VendorStream>();
}

#else

void add_slowly(const NativeStream& /*stream*/, View<int> /*data*/, int /*amount*/) {}

std::unique_ptr<OwnStream> OwnStream::make() {
    return nullptr;
}

#endif

struct Double {
    void cpu(const Chunk& chunk, View<int> data, Reducer<int> count) const {
        for (Index i = chunk[0].first; i < chunk[0].last; ++i) data[i] *= 2;
        count.add(static_cast<int>(chunk.size()));
    }

#if TANDEM_GPU_COMPILER
    void native(const NativeStream& stream, const Chunk& chunk, View<int> data, Reducer<int> count) const {
        const auto handle = stream.handle<TANDEM_GPU_API(Stream_t)>();
        int* copy = stream.temporary<int>(chunk.size());
        check(TANDEM_GPU_API(MemcpyAsync)(copy, data.data(), chunk.size() * sizeof(int), TANDEM_GPU_API(MemcpyDefault),
                                          handle));
        add_and_count<<<divide_up(chunk.size(), block_size), block_size, 0, handle>>>(data.data(), copy, chunk.size(),
                                                                                      count.total());
    }
#endif
};

struct Increment {
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { ++data[i]; }
};

Event double_natively(Queue& queue, Buffer<int>& data, Buffer<int>& count, const Event& earlier, DeviceSet devices) {
    return queue.dispatch(Grid{data.size()}, Double{}, updates(data, each), reduces(count), after(earlier),
                          on(devices));
}

Event increment(Queue& queue, Buffer<int>& data) {
    return queue.dispatch(Grid{data.size()}, Increment{}, updates(data, each));
}

ResidentKernels resident_increment() {
    return resident<Increment>();
}

}  // namespace tandem::test
