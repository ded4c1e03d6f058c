#include "with_cuda.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#ifdef __CUDACC__
#include "../cuda_plumbing.hpp"
#endif

namespace tandem::bench {

using namespace k_means;

#ifdef __CUDACC__

namespace {

constexpr int block_size = 512;

struct Totals {
    double sums[centre_count][dimensions];
    int counts[centre_count];
};

__global__ void __launch_bounds__(block_size)
    accumulate(int count, const Point* __restrict__ points, const Point* __restrict__ centres, Totals* totals) {
    __shared__ __align__(16) float block_centres[centre_count][dimensions];
    __shared__ float sums[centre_count][dimensions + 1];  // The odd length spreads the centres over the banks.
    __shared__ int counts[centre_count];
    for (int i = threadIdx.x; i < centre_count * dimensions; i += block_size) {
        const int centre = i / dimensions, axis = i % dimensions;
        block_centres[centre][axis] = centres[centre].at[axis];
        sums[centre][axis] = 0;
        if (axis == 0) counts[centre] = 0;
    }
    __syncthreads();

    for (int i = blockIdx.x * block_size + threadIdx.x; i < count; i += gridDim.x * block_size) {
        // Told of the alignment, the compiler loads four floats at a time.
        const Point point = *static_cast<const Point*>(__builtin_assume_aligned(points + i, 16));
        int nearest = 0;
        float least = INFINITY;
#pragma unroll 8
        for (int centre = 0; centre < centre_count; ++centre) {
            float distance = 0;
            for (int axis = 0; axis < dimensions; ++axis) {
                const float difference = point.at[axis] - block_centres[centre][axis];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                nearest = centre;
            }
        }
#pragma unroll
        for (int axis = 0; axis < dimensions; ++axis) atomicAdd(&sums[nearest][axis], point.at[axis]);
        atomicAdd(&counts[nearest], 1);
    }
    __syncthreads();

    for (int i = threadIdx.x; i < centre_count * dimensions; i += block_size) {
        const int centre = i / dimensions, axis = i % dimensions;
        atomicAdd(&totals->sums[centre][axis], static_cast<double>(sums[centre][axis]));
        if (axis == 0) atomicAdd(&totals->counts[centre], counts[centre]);
    }
}

__global__ void divide(const Totals* totals, Point* centres) {
    const int axis = threadIdx.x, centre = threadIdx.y;
    if (const int count = totals->counts[centre]; count > 0)
        centres[centre].at[axis] = static_cast<float>(totals->sums[centre][axis] / count);
}

}  // namespace

struct KMeansWithCuda::State {
    int count = 0;
    int blocks = 0;
    cuda::Stream stream;
    cuda::DeviceArray<Point> points, centres;
    cuda::DeviceArray<Totals> totals = cuda::device_array<Totals>(1);
};

KMeansWithCuda::KMeansWithCuda(const std::vector<Point>& points, const std::vector<Point>& centres)
    : state_{std::make_unique<State>()} {
    state_->count = static_cast<int>(points.size());
    state_->points = state_->stream.upload(points);
    state_->centres = state_->stream.upload(centres);
    // No more blocks than run at once, since each ends by adding to the totals.
    int per_multiprocessor = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, accumulate, block_size, 0));
    state_->blocks = std::min(per_multiprocessor * cuda::multiprocessor_count(), state_->count / block_size + 1);
}

void KMeansWithCuda::run(int steps) {
    const auto& [count, blocks, stream, points, centres, totals] = *state_;
    for (int step = 0; step < steps; ++step) {
        cuda::check(cudaMemsetAsync(totals.get(), 0, sizeof(Totals), stream.get()));
        accumulate<<<blocks, block_size, 0, stream.get()>>>(count, points.get(), centres.get(), totals.get());
        divide<<<1, dim3(dimensions, centre_count), 0, stream.get()>>>(totals.get(), centres.get());
    }
    stream.synchronize();
}

std::vector<Point> KMeansWithCuda::centres() const {
    return state_->stream.download(state_->centres, centre_count);
}

#else

struct KMeansWithCuda::State {};

KMeansWithCuda::KMeansWithCuda(const std::vector<Point>& /*points*/, const std::vector<Point>& /*centres*/) {
    throw std::runtime_error("this build has no CUDA back end");
}

void KMeansWithCuda::run(int /*steps*/) {}

std::vector<Point> KMeansWithCuda::centres() const {
    return {};
}

#endif

KMeansWithCuda::~KMeansWithCuda() = default;

}  // namespace tandem::bench
