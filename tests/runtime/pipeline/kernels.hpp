#pragma once

#include <tandem/tandem.hpp>

namespace tandem::test {

/// Takes a number n, and gives a buffer that kernels have filled with n * i + 1 for each i below `length`.
/// It is built in a file of its own, so that the GPU compiler sees a pipeline but never GoogleTest.
Pipeline<int, Buffer<int>> make_ramp_pipeline(Runtime& runtime, Index length);

}  // namespace tandem::test
