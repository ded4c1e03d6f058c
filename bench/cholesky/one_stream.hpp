#pragma once

#include <memory>

namespace tandem::bench {

/// Room for n x n doubles in pinned host memory. Throws std::runtime_error without a GPU.
std::shared_ptr<double[]> pinned_matrix(int n);

/// The tiled, right-looking factorisation: a call of cuSOLVER or cuBLAS for each tile, all in one stream.
class CholeskyInOneStream {
public:
    /// `n` need not be a multiple of `tile_size`. Throws std::runtime_error without a GPU.
    CholeskyInOneStream(int n, int tile_size);
    ~CholeskyInOneStream();

    /// Uploads the lower tiles of a pinned matrix whose leading dimension is `n`, factors them, and downloads them to
    /// the same place. Throws std::runtime_error if it is not positive definite.
    void run(double* matrix);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
