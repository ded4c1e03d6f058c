#include "one_stream.hpp"

#include "../cuda_plumbing.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <string>

namespace tandem::bench {
namespace {

using cuda::check;

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("cuSOLVER's status is " + std::to_string(status));
}

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr double one = 1;
constexpr double minus_one = -1;

}  // namespace

struct CholeskyInOneStream::State {
    int n;
    int tile_size;
    int tiles = (n + tile_size - 1) / tile_size;
    /// The leading dimension on the GPU. cuBLAS's fastest kernels need aligned columns.
    int pitch = (n + 31) / 32 * 32;
    cuda::Stream stream = {};
    cuda::DeviceArray<double> a = cuda::device_array<double>(static_cast<std::size_t>(pitch) * n);
    /// One for each tile on the diagonal, so that the host need not look before the end.
    cuda::DeviceArray<int> failures = cuda::device_array<int>(tiles);
    cuda::DeviceArray<double> workspace = {};
    int workspace_size = 0;
    std::unique_ptr<cublasContext, cuda::ReleaseWith<cublasDestroy>> blas = {};
    std::unique_ptr<cusolverDnContext, cuda::ReleaseWith<cusolverDnDestroy>> solver = {};

    int size(int k) const { return std::min(tile_size, n - k * tile_size); }
    double* tile(int i, int j) const { return a.get() + (i + static_cast<std::size_t>(j) * pitch) * tile_size; }

    /// One copy for each column of tiles.
    void copy_lower_tiles(double* matrix, cudaMemcpyKind kind) const {
        const std::size_t host_pitch_bytes = n * sizeof(double), pitch_bytes = pitch * sizeof(double);
        for (int k = 0; k < tiles; ++k) {
            double* host = matrix + (k + static_cast<std::size_t>(k) * n) * tile_size;
            const std::size_t bytes = (n - k * tile_size) * sizeof(double);
            check(kind == cudaMemcpyHostToDevice ? cudaMemcpy2DAsync(tile(k, k), pitch_bytes, host, host_pitch_bytes,
                                                                     bytes, size(k), kind, stream.get())
                                                 : cudaMemcpy2DAsync(host, host_pitch_bytes, tile(k, k), pitch_bytes,
                                                                     bytes, size(k), kind, stream.get()));
        }
    }

    void factor() const {
        for (int k = 0; k < tiles; ++k) {
            check(cusolverDnDpotrf(solver.get(), lower, size(k), tile(k, k), pitch, workspace.get(), workspace_size,
                                   failures.get() + k));
            for (int i = k + 1; i < tiles; ++i) {
                check(cublasDtrsm(blas.get(), CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, size(i),
                                  size(k), &one, tile(k, k), pitch, tile(i, k), pitch));
            }
            for (int j = k + 1; j < tiles; ++j) {
                check(cublasDsyrk(blas.get(), lower, CUBLAS_OP_N, size(j), size(k), &minus_one, tile(j, k), pitch, &one,
                                  tile(j, j), pitch));
                for (int i = j + 1; i < tiles; ++i) {
                    check(cublasDgemm(blas.get(), CUBLAS_OP_N, CUBLAS_OP_T, size(i), size(j), size(k), &minus_one,
                                      tile(i, k), pitch, tile(j, k), pitch, &one, tile(i, j), pitch));
                }
            }
        }
    }
};

std::shared_ptr<double[]> pinned_matrix(int n) {
    return cuda::pinned_array<double>(static_cast<std::size_t>(n) * n);
}

CholeskyInOneStream::CholeskyInOneStream(int n, int tile_size) : state_{new State{n, tile_size}} {
    State& state = *state_;
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas));
    state.blas.reset(blas);
    check(cublasSetStream(blas, state.stream.get()));

    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver));
    state.solver.reset(solver);
    check(cusolverDnSetStream(solver, state.stream.get()));

    for (const int k : {0, state.tiles - 1}) {
        int needed = 0;
        check(cusolverDnDpotrf_bufferSize(solver, lower, state.size(k), state.tile(k, k), state.pitch, &needed));
        state.workspace_size = std::max(state.workspace_size, needed);
    }
    state.workspace = cuda::device_array<double>(state.workspace_size);
}

CholeskyInOneStream::~CholeskyInOneStream() = default;

void CholeskyInOneStream::run(double* matrix) {
    state_->copy_lower_tiles(matrix, cudaMemcpyHostToDevice);
    state_->factor();
    state_->copy_lower_tiles(matrix, cudaMemcpyDeviceToHost);
    for (const int failure : state_->stream.download(state_->failures, state_->tiles)) {
        if (failure != 0) throw std::runtime_error("the matrix is not positive definite");
    }
}

}  // namespace tandem::bench
