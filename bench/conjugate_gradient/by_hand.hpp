#pragma once

#include <conjugate_gradient/sparse_matrix.hpp>

#include <functional>

namespace tandem::bench {

/// The sample's three kernels in plain CUDA. Device memory is taken ahead; each call copies `a` and `b` there, solves,
/// copies `x` back, and returns the steps. With `pins`, it pins the vectors meanwhile. Throws std::runtime_error
/// without a GPU.
std::function<int()> prepare_by_hand(conjugate_gradient::SparseMatrix& a, std::vector<double>& b,
                                     std::vector<double>& x, bool pins);

}  // namespace tandem::bench
