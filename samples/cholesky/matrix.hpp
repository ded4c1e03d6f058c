#pragma once

#include <cstdint>

// A matrix has n x n doubles by columns: row `i` of column `j` is at `i + j * leading_dimension`.
namespace cholesky {

/// A right factor's `relative_residual` is below this.
inline constexpr double tolerance = 1e-12;

/// Sets both triangles to a symmetric positive definite matrix that depends only on `n` and the seed.
void fill_matrix(double* a, std::int64_t n, std::int64_t leading_dimension, std::uint64_t seed = 1);

/// Replaces the lower triangle by L, where A = L L^T, by plain loops, and leaves the rest alone. Throws
/// std::domain_error if the matrix is not positive definite.
void factor_plainly(double* a, std::int64_t n, std::int64_t leading_dimension);

/// |L (L^T v) - A v| / |A v| in O(n^2), for a random v and the A that `fill_matrix` makes from the seed. Reads only the
/// lower triangle. A NaN there gives a NaN, so test with `<= tolerance`.
double relative_residual(const double* factor, std::int64_t n, std::int64_t leading_dimension, std::uint64_t seed = 1);

}  // namespace cholesky
