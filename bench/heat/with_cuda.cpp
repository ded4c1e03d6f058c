#include "with_cuda.hpp"

#include <stdexcept>
#include <utility>

#ifdef __CUDACC__
#include "../cuda_plumbing.hpp"
#endif

namespace tandem::bench {

using namespace heat;

#ifdef __CUDACC__

namespace {

constexpr int block_width = 64;
constexpr int block_height = 4;

template <Boundary boundary>
__global__ void diffuse(Extent extent, const float* __restrict__ in, float* __restrict__ out) {
    constexpr bool wraps = boundary == Boundary::periodic;
    const int x = blockIdx.x * block_width + threadIdx.x, y = blockIdx.y * block_height + threadIdx.y, z = blockIdx.z;
    const int last_x = extent.width - 1, last_y = extent.height - 1, last_z = extent.depth - 1;
    if (wraps ? x > last_x || y > last_y : x == 0 || x >= last_x || y == 0 || y >= last_y || z == 0 || z == last_z)
        return;
    const int row = extent.width, plane = row * extent.height;
    const int i = x + y * row + z * plane;
    const float sum = in[wraps && x == 0 ? i + last_x : i - 1] + in[wraps && x == last_x ? i - last_x : i + 1] +
                      in[wraps && y == 0 ? i + last_y * row : i - row] +
                      in[wraps && y == last_y ? i - last_y * row : i + row] +
                      in[wraps && z == 0 ? i + last_z * plane : i - plane] +
                      in[wraps && z == last_z ? i - last_z * plane : i + plane];
    out[i] = in[i] + rate * (sum - 6 * in[i]);
}

}  // namespace

struct HeatWithCuda::State {
    Extent extent;
    Boundary boundary;
    cuda::Stream stream = {};
    cuda::DeviceArray<float> current = {}, next = {};
};

HeatWithCuda::HeatWithCuda(const std::vector<float>& field, Extent extent, Boundary boundary)
    : state_{new State{extent, boundary}} {
    state_->current = state_->stream.upload(field);
    state_->next = state_->stream.upload(field);
}

void HeatWithCuda::run(int steps) {
    auto& [extent, boundary, stream, current, next] = *state_;
    const auto kernel = boundary == Boundary::periodic ? diffuse<Boundary::periodic> : diffuse<Boundary::fixed>;
    const dim3 block(block_width, block_height);
    const dim3 grid((extent.width + block_width - 1) / block_width, (extent.height + block_height - 1) / block_height,
                    extent.depth);
    for (int step = 0; step < steps; ++step) {
        kernel<<<grid, block, 0, stream.get()>>>(extent, current.get(), next.get());
        std::swap(current, next);
    }
    stream.synchronize();
}

std::vector<float> HeatWithCuda::field() const {
    return state_->stream.download(state_->current, state_->extent.cells());
}

#else

struct HeatWithCuda::State {};

HeatWithCuda::HeatWithCuda(const std::vector<float>& /*field*/, Extent /*extent*/, Boundary /*boundary*/) {
    throw std::runtime_error("this build has no CUDA back end");
}

void HeatWithCuda::run(int /*steps*/) {}

std::vector<float> HeatWithCuda::field() const {
    return {};
}

#endif

HeatWithCuda::~HeatWithCuda() = default;

}  // namespace tandem::bench
