#include "contestants.hpp"

namespace tandem::bench {

using mandelbrot::Picture;

#if TANDEM_GPU_COMPILER

namespace {

using mandelbrot::Square;

constexpr int block_size = mandelbrot::MarianiSilver::options.workgroup_size;
constexpr int mixed = -1;

__device__ void set_point(const Picture& picture, const Square& square, int point, int dwell, int* dwells) {
    const int x = square.x + point % square.side;
    const int y = square.y + point / square.side;
    dwells[Index{y} * picture.side + x] = dwell != mixed ? dwell : picture.dwell(x, y);
}

__global__ void finish_square(Picture picture, Square square, int dwell, int* dwells) {
    set_point(picture, square, blockIdx.x * blockDim.x + threadIdx.x, dwell, dwells);
}

/// Each block takes one part of `whole`.
template <bool LaunchesLeaves>
__global__ void examine_parts(Picture picture, Square whole, int* dwells) {
    const int side = whole.side / static_cast<int>(gridDim.x);
    const Square square{whole.x + static_cast<int>(blockIdx.x) * side, whole.y + static_cast<int>(blockIdx.y) * side,
                        side};
    __shared__ int extremes[2];
    if (threadIdx.x == 0) extremes[0] = picture.max_dwell, extremes[1] = 0;
    __syncthreads();
    for (int position = threadIdx.x; position < 4 * side; position += block_size) {
        const int dwell = square.border_dwell(picture, position);
        atomicMin(&extremes[0], dwell);
        atomicMax(&extremes[1], dwell);
    }
    __syncthreads();
    const int dwell = extremes[0] == extremes[1] ? extremes[0] : mixed;
    if (dwell == mixed && side > Square::last_side) {
        if (threadIdx.x != 0) return;
        examine_parts<LaunchesLeaves>
            <<<dim3(Square::parts, Square::parts), block_size, 0, cudaStreamFireAndForget>>>(picture, square, dwells);
    } else if (LaunchesLeaves) {
        if (threadIdx.x == 0)
            finish_square<<<side * side / 256, 256, 0, cudaStreamFireAndForget>>>(picture, square, dwell, dwells);
    } else {
        for (int point = threadIdx.x; point < side * side; point += block_size)
            set_point(picture, square, point, dwell, dwells);
    }
}

void check(cudaError_t status) {
    if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

}  // namespace

void draw_by_nested_launches(const Picture& picture, int* dwells, bool launches_leaves) {
    // This process's room for launches that have not run yet. The default of 2,048 would lose some.
    static const cudaError_t room = cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 1 << 17);
    check(room);
    const dim3 squares(picture.side / Square::first_side, picture.side / Square::first_side);
    (launches_leaves ? examine_parts<true> : examine_parts<false>)<<<squares, block_size>>>(
        picture, {0, 0, picture.side}, dwells);
    check(cudaDeviceSynchronize());
}

#else

void draw_by_nested_launches(const Picture& /*picture*/, int* /*dwells*/, bool /*launches_leaves*/) {
    throw Error("this build has no GPU back end");
}

#endif

}  // namespace tandem::bench
