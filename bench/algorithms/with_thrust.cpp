#include "with_thrust.hpp"

#if TANDEM_GPU_COMPILER

#include <tandem/queues/error.hpp>

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <cub/device/device_histogram.cuh>

#include <memory>

namespace tandem::bench {
namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

/// Spares Thrust its cudaMalloc and cudaFree in every call.
struct Scratch {
    using value_type = char;

    char* allocate(std::ptrdiff_t bytes) {
        char* given = memory + used;
        used += divide_up(bytes, 256) * 256;
        if (used > capacity) throw Error("Thrust needs more scratch memory");
        return given;
    }
    void deallocate(char* /*given*/, std::size_t /*bytes*/) {}

    Index capacity;
    char* memory = nullptr;
    Index used = 0;
};

class WithThrust {
public:
    explicit WithThrust(const Arrays& arrays)
        : host_(arrays), bytes_(arrays.size * sizeof(Value)), scratch_{2 * bytes_ + (1 << 24)} {
        for (Value* array : {host_.in, host_.out})
            check(cudaHostRegister(array, bytes_, cudaHostRegisterPortable | cudaHostRegisterMapped));
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        check(cudaMalloc(&in_, bytes_));
        check(cudaMalloc(&out_, bytes_));
        check(cudaMalloc(&scratch_.memory, scratch_.capacity));
    }

    ~WithThrust() {
        for (Value* array : {host_.in, host_.out}) cudaHostUnregister(array);
        for (void* memory : std::initializer_list<void*>{in_, out_, scratch_.memory}) cudaFree(memory);
        cudaStreamDestroy(stream_);
    }

    Total run(Algorithm algorithm) {
        scratch_.used = 0;
        const auto policy = thrust::cuda::par_nosync(scratch_).on(stream_);
        Value* const end = in_ + host_.size;
        check(cudaMemcpyAsync(in_, host_.in, bytes_, cudaMemcpyDefault, stream_));
        switch (algorithm) {
            case Algorithm::for_each: thrust::for_each(policy, in_, end, StepInPlace{}); return fetch_in();
            case Algorithm::sort: thrust::sort(policy, in_, end); return fetch_in();
            case Algorithm::reduce: return thrust::reduce(policy, in_, end, Total{0});
            case Algorithm::transform_reduce:
                return thrust::transform_reduce(policy, in_, end, Square{}, Total{0}, thrust::plus<Total>{});
            case Algorithm::transform: thrust::transform(policy, in_, end, out_, Step{}); break;
            case Algorithm::inclusive_scan: thrust::inclusive_scan(policy, in_, end, out_); break;
            case Algorithm::exclusive_scan: thrust::exclusive_scan(policy, in_, end, out_); break;
            case Algorithm::histogram: count_bins(); return fetch_out(bins);
            case Algorithm::copy_if: {
                const Index selected = thrust::copy_if(policy, in_, end, out_, IsOdd{}) - out_;
                fetch_out(selected);
                return selected;
            }
        }
        return fetch_out(host_.size);
    }

private:
    /// Thrust has no histogram, so this is CUB's.
    void count_bins() {
        std::size_t bytes = scratch_.capacity;
        check(cub::DeviceHistogram::HistogramEven(scratch_.memory, bytes, in_, out_, bins + 1, Index{0}, Index{1} << 32,
                                                  static_cast<int>(host_.size), stream_));
    }

    Total fetch_in() { return fetch(host_.in, in_, host_.size); }
    Total fetch_out(Index size) { return fetch(host_.out, out_, size); }
    Total fetch(Value* to, const Value* from, Index size) {
        check(cudaMemcpyAsync(to, from, size * sizeof(Value), cudaMemcpyDefault, stream_));
        check(cudaStreamSynchronize(stream_));
        return 0;
    }

    Arrays host_;
    Index bytes_;
    Scratch scratch_;
    cudaStream_t stream_ = nullptr;
    Value* in_ = nullptr;
    Value* out_ = nullptr;
};

}  // namespace

std::function<Total(Algorithm)> prepare_thrust(const Arrays& arrays) {
    if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return {};
    return [peer = std::make_shared<WithThrust>(arrays)](Algorithm algorithm) { return peer->run(algorithm); };
}

}  // namespace tandem::bench

#else

std::function<tandem::bench::Total(tandem::bench::Algorithm)> tandem::bench::prepare_thrust(const Arrays& /*arrays*/) {
    return {};
}

#endif
