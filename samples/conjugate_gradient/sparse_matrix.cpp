#include "sparse_matrix.hpp"

#include <cmath>
#include <random>

namespace conjugate_gradient {

SparseMatrix poisson_matrix(int side) {
    SparseMatrix matrix;
    const auto add = [&](int column, double value) {
        matrix.columns.push_back(column);
        matrix.values.push_back(value);
    };
    for (int row = 0; row < side * side * side; ++row) {
        for (const int stride : {side * side, side, 1}) {
            if (row / stride % side > 0) add(row - stride, -1);
        }
        add(row, 6);
        for (const int stride : {1, side, side * side}) {
            if (row / stride % side < side - 1) add(row + stride, -1);
        }
        matrix.row_starts.push_back(static_cast<int>(matrix.values.size()));
    }
    return matrix;
}

std::vector<double> right_hand_side(int rows) {
    std::mt19937 random{1};
    std::vector<double> values(rows);
    for (double& value : values) value = std::uniform_real_distribution{-1.0, 1.0}(random);
    return values;
}

double relative_residual(const SparseMatrix& a, const std::vector<double>& x, const std::vector<double>& b) {
    double residual = 0;
    double norm = 0;
    for (int row = 0; row < a.rows(); ++row) {
        double rest = b[row];
        for (int entry = a.row_starts[row]; entry < a.row_starts[row + 1]; ++entry)
            rest -= a.values[entry] * x[a.columns[entry]];
        residual += rest * rest;
        norm += b[row] * b[row];
    }
    return std::sqrt(residual / norm);
}

}  // namespace conjugate_gradient
