#include "matrix.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

namespace cholesky {
namespace {

/// SplitMix64's hash of the place, so that entries can be made again in any order. Off the diagonal they are between
/// -1 and 1, so the diagonal dominates.
double entry(std::int64_t row, std::int64_t column, std::int64_t n, std::uint64_t seed) {
    const auto place = static_cast<std::uint64_t>(std::max(row, column) + std::min(row, column) * n);
    std::uint64_t bits = seed + (place + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    const double value = static_cast<double>(static_cast<std::int64_t>(bits ^ (bits >> 31))) * 0x1p-63;
    return row == column ? static_cast<double>(n + 1) + value : value;
}

}  // namespace

void fill_matrix(double* a, std::int64_t n, std::int64_t leading_dimension, std::uint64_t seed) {
    for (std::int64_t j = 0; j < n; ++j) {
        for (std::int64_t i = 0; i < n; ++i) a[i + j * leading_dimension] = entry(i, j, n, seed);
    }
}

void factor_plainly(double* a, std::int64_t n, std::int64_t leading_dimension) {
    for (std::int64_t j = 0; j < n; ++j) {
        double* column = a + j * leading_dimension;
        for (std::int64_t k = 0; k < j; ++k) {
            const double* earlier = a + k * leading_dimension;
            const double weight = earlier[j];
            for (std::int64_t i = j; i < n; ++i) column[i] -= weight * earlier[i];
        }
        if (!(column[j] > 0)) throw std::domain_error("the matrix is not positive definite");
        column[j] = std::sqrt(column[j]);
        for (std::int64_t i = j + 1; i < n; ++i) column[i] /= column[j];
    }
}

double relative_residual(const double* factor, std::int64_t n, std::int64_t leading_dimension, std::uint64_t seed) {
    std::mt19937_64 random{seed};
    std::vector<double> v(n), by_factor(n), by_matrix(n);
    for (double& value : v) value = std::uniform_real_distribution{-1.0, 1.0}(random);
    for (std::int64_t j = 0; j < n; ++j) {
        const double* column = factor + j * leading_dimension;
        double weight = 0;
        for (std::int64_t i = j; i < n; ++i) weight += column[i] * v[i];
        for (std::int64_t i = j; i < n; ++i) by_factor[i] += weight * column[i];

        double mirrored = entry(j, j, n, seed) * v[j];
        for (std::int64_t i = j + 1; i < n; ++i) {
            const double value = entry(i, j, n, seed);
            by_matrix[i] += value * v[j];
            mirrored += value * v[i];
        }
        by_matrix[j] += mirrored;
    }
    double residual = 0;
    double norm = 0;
    for (std::int64_t i = 0; i < n; ++i) {
        residual += (by_factor[i] - by_matrix[i]) * (by_factor[i] - by_matrix[i]);
        norm += by_matrix[i] * by_matrix[i];
    }
    return std::sqrt(residual / norm);
}

}  // namespace cholesky
