#include "by_hand.hpp"

#include <conjugate_gradient/solver.hpp>
#include <tandem/devices/kernel.hpp>
#include <tandem/queues/error.hpp>

#if TANDEM_GPU_COMPILER
#include "../cuda_plumbing.hpp"
#endif

namespace tandem::bench {

using namespace conjugate_gradient;

#if TANDEM_GPU_COMPILER

namespace {

using cuda::check;

constexpr int block_size = 256;

__device__ void add_block(double value, double* total) {
    __shared__ double warp_sums[block_size / 32];
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < block_size / 32; ++warp) value += warp_sums[warp];
    atomicAdd(total, value);
}

#define FOR_OWN_ROWS(i) for (int i = blockIdx.x * block_size + threadIdx.x; i < size; i += gridDim.x * block_size)

__global__ void start(int size, const double* residual, double* x, double* direction, double* norm) {
    double own = 0;
    FOR_OWN_ROWS(i) {
        x[i] = 0;
        direction[i] = residual[i];
        own += residual[i] * residual[i];
    }
    add_block(own, norm);
}

// Each kernel clears a total that a later one adds to.
__global__ void multiply(int size, const int* __restrict__ starts, const int* __restrict__ columns,
                         const double* __restrict__ values, const double* __restrict__ direction,
                         double* __restrict__ product, double* curvature, double* next_norm) {
    double own = 0;
    FOR_OWN_ROWS(row) {
        double sum = 0;
        for (int entry = starts[row], end = starts[row + 1]; entry < end; ++entry)
            sum += values[entry] * direction[columns[entry]];
        product[row] = sum;
        own += sum * direction[row];
    }
    add_block(own, curvature);
    if (blockIdx.x == 0 && threadIdx.x == 0) *next_norm = 0;
}

__global__ void advance(int size, const double* norm, const double* curvature, const double* __restrict__ direction,
                        const double* __restrict__ product, double* __restrict__ x, double* __restrict__ residual,
                        double* next_norm) {
    const double length = *norm / *curvature;
    double own = 0;
    FOR_OWN_ROWS(i) {
        x[i] += length * direction[i];
        const double rest = residual[i] -= length * product[i];
        own += rest * rest;
    }
    add_block(own, next_norm);
}

__global__ void turn(int size, const double* next_norm, const double* norm, const double* __restrict__ residual,
                     double* __restrict__ direction, double* curvature) {
    const double weight = *next_norm / *norm;
    FOR_OWN_ROWS(i) direction[i] = residual[i] + weight * direction[i];
    if (blockIdx.x == 0 && threadIdx.x == 0) *curvature = 0;
}

/// Shared, since a std::function must be copyable.
template <class T>
std::shared_ptr<T[]> on_device(std::size_t count) {
    return cuda::device_array<T>(count);
}

}  // namespace

std::function<int()> prepare_by_hand(SparseMatrix& a, std::vector<double>& b, std::vector<double>& x, bool pins) {
    const int size = a.rows();
    x.resize(size);
    const int blocks = std::min(8 * cuda::multiprocessor_count(), (size + block_size - 1) / block_size);
    const auto starts = on_device<int>(a.row_starts.size());
    const auto columns = on_device<int>(a.columns.size());
    const auto values = on_device<double>(a.values.size());
    const auto solution = on_device<double>(size), residual = on_device<double>(size);
    const auto direction = on_device<double>(size), product = on_device<double>(size);
    const auto totals = on_device<double>(3);

    return [=, &a, &b, &x] {
        std::vector<std::shared_ptr<void>> pinned;
        const auto copy = [&](auto& vector, void* device, cudaMemcpyKind kind) {
            const std::size_t bytes = vector.size() * sizeof vector[0];
            if (pins) {
                check(cudaHostRegister(vector.data(), bytes, cudaHostRegisterDefault));
                pinned.emplace_back(vector.data(), cudaHostUnregister);
            }
            check(kind == cudaMemcpyHostToDevice ? cudaMemcpyAsync(device, vector.data(), bytes, kind)
                                                 : cudaMemcpy(vector.data(), device, bytes, kind));
        };
        copy(a.row_starts, starts.get(), cudaMemcpyHostToDevice);
        copy(a.columns, columns.get(), cudaMemcpyHostToDevice);
        copy(a.values, values.get(), cudaMemcpyHostToDevice);
        copy(b, residual.get(), cudaMemcpyHostToDevice);

        double* norm = totals.get();
        double* next_norm = norm + 1;
        double* const curvature = norm + 2;
        const auto read_norm = [&] {
            double value = 0;
            check(cudaMemcpy(&value, norm, sizeof value, cudaMemcpyDeviceToHost));
            return value;
        };
        check(cudaMemsetAsync(norm, 0, 3 * sizeof(double)));
        start<<<blocks, block_size>>>(size, residual.get(), solution.get(), direction.get(), norm);
        const double goal = tolerance * tolerance * read_norm();
        int step = 0;
        do {
            multiply<<<blocks, block_size>>>(size, starts.get(), columns.get(), values.get(), direction.get(),
                                             product.get(), curvature, next_norm);
            advance<<<blocks, block_size>>>(size, norm, curvature, direction.get(), product.get(), solution.get(),
                                            residual.get(), next_norm);
            turn<<<blocks, block_size>>>(size, next_norm, norm, residual.get(), direction.get(), curvature);
            std::swap(norm, next_norm);
        } while (++step < most_steps && (step % steps_per_check != 0 || read_norm() > goal));
        check(cudaGetLastError());
        copy(x, solution.get(), cudaMemcpyDeviceToHost);
        return step;
    };
}

#else

std::function<int()> prepare_by_hand(SparseMatrix& /*a*/, std::vector<double>& /*b*/, std::vector<double>& /*x*/,
                                     bool /*pins*/) {
    throw Error("this build has no GPU back end");
}

#endif

}  // namespace tandem::bench
