#pragma once

#include "problem.hpp"

#include <functional>

namespace tandem::bench {

/// Pins the arrays and takes all device memory ahead, for as long as the function lives. Each call copies its input
/// there and its result back. Empty without a GPU.
std::function<Total(Algorithm)> prepare_thrust(const Arrays& arrays);

}  // namespace tandem::bench
