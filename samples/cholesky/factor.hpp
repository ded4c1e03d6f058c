#pragma once

#include <tandem/tandem.hpp>

namespace cholesky {

/// Replaces the lower triangle of a column-major, symmetric matrix by L, where A = L L^T. Throws tandem::Error unless
/// it is positive definite.
void factor(tandem::Queue& queue, tandem::Buffer<double>& a, tandem::Index tile_size);

}  // namespace cholesky
