#pragma once

#include <vector>

namespace conjugate_gradient {

/// Compressed sparse rows: row `i` has the entries from `row_starts[i]` up to `row_starts[i + 1]`.
struct SparseMatrix {
    std::vector<int> row_starts{0};
    std::vector<int> columns;
    std::vector<double> values;

    int rows() const { return static_cast<int>(row_starts.size()) - 1; }
};

/// The 7-point Laplacian on a cube of `side` points along each edge.
SparseMatrix poisson_matrix(int side);

/// Random values between -1 and 1, the same in every call.
std::vector<double> right_hand_side(int rows);

/// |b - Ax| / |b|, by plain loops.
double relative_residual(const SparseMatrix& a, const std::vector<double>& x, const std::vector<double>& b);

}  // namespace conjugate_gradient
