#pragma once

#include "sparse_matrix.hpp"

#include <tandem/runtime/runtime.hpp>

namespace conjugate_gradient {

inline constexpr double tolerance = 1e-8;
/// The host looks at the residual only this often. In between, it waits for nothing.
inline constexpr int steps_per_check = 20;
inline constexpr int most_steps = 10'000;

/// Sets `x` so that |b - Ax| is at most `tolerance` |b|, for a symmetric positive definite matrix, and returns the
/// steps that took. `a` and `b` are wrapped, and keep their values. Throws tandem::Error if it does not converge.
int solve(tandem::Runtime& runtime, SparseMatrix& a, std::vector<double>& b, std::vector<double>& x);

}  // namespace conjugate_gradient
