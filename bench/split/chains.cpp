// Chains of multiply-adds over two arrays: bound by memory when they are short, and by arithmetic when they are long.

#include "chain.hpp"
#include "program.hpp"

namespace tandem::bench {

template <int Length>
struct Chain {
    TANDEM_KERNEL void operator()(Item<1> i, View<const float> x, View<float> y) const {
        y[i] = multiply_add_chain<Length>(x[i], y[i]);
    }
};

namespace {

#if TANDEM_GPU_COMPILER
template <int Length>
__global__ void chain_kernel(const float* x, float* y, Index size) {
    const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < size) y[i] = multiply_add_chain<Length>(x[i], y[i]);
}
#endif

/// The last `on_gpu` elements go to plain CUDA, and meanwhile the others to plain oneTBB.
template <int Length>
void chain_by_hand(const float* x, float* y, Index size, Index on_gpu) {
    const Index on_cpu = size - on_gpu;
#if TANDEM_GPU_COMPILER
    constexpr int block = 256;
    if (on_gpu > 0) chain_kernel<Length><<<divide_up(on_gpu, block), block>>>(x + on_cpu, y + on_cpu, on_gpu);
#endif
    if (on_cpu > 0) chain_with_tbb<Length>(x, y, on_cpu);
#if TANDEM_GPU_COMPILER
    if (const cudaError_t status = on_gpu > 0 ? cudaStreamSynchronize(nullptr) : cudaSuccess)
        throw Error(cudaGetErrorString(status));
#endif
}

template <int Length>
class Chains final : public FloatProgram {
public:
    Chains(Runtime& runtime, Index size, Placement placement)
        : FloatProgram(runtime, size, placement),
          x_(runtime, size, placement),
          has_peers_(placement == Placement::zero_copy),
          has_gpu_(runtime.devices().back().kind == DeviceKind::gpu) {
        const HostAccess<float> x = x_.overwrite();
        for (Index i = 0; i < size; ++i) x[i] = static_cast<float>(i % 1009);
    }

    void prepare() override {
        x_.write();
        spoil_output();
    }

    void run() override {
        queue().dispatch(Grid{x_.size()}, Chain<Length>{}, reads(x_, each), updates(output(), each));
        output().read();
    }

    /// Tandem's run on the GPU has pinned the arrays by now.
    bool run_by_hand(double accelerator_share) override {
        if (!has_peers_ || (accelerator_share > 0 && !has_gpu_)) return false;
        constexpr Index alignment = 1024;
        const auto pieces = static_cast<double>(divide_up(x_.size(), alignment));
        const Index on_gpu = std::min(static_cast<Index>(accelerator_share * pieces) * alignment, x_.size());
        chain_by_hand<Length>(x_.read().data(), output().write().data(), x_.size(), on_gpu);
        return true;
    }

private:
    Buffer<float> x_;
    bool has_peers_;
    bool has_gpu_;
};

}  // namespace

std::vector<Sample> chain_samples(int scale) {
    const Index size = (Index{64} << 20) / scale / scale;
    std::vector<Sample> samples{sample<Chains<1>>("chain k=1 zero-copy", size, Placement::zero_copy),
                                sample<Chains<16>>("chain k=16 zero-copy", size, Placement::zero_copy),
                                sample<Chains<64>>("chain k=64 zero-copy", size, Placement::zero_copy),
                                sample<Chains<256>>("chain k=256 zero-copy", size, Placement::zero_copy)};
    for (Index items = 1000; items < size; items *= 10) {
        samples.push_back(sample<Chains<64>>("chain k=64 n=" + std::to_string(items), items, Placement::automatic));
    }
    return samples;
}

}  // namespace tandem::bench
