#pragma once

// One kernel type, dispatched with the same template arguments from a file of each compiler.

#include "kernels.hpp"

namespace tandem::test {

/// These are in the file that the GPU compiler builds.
Event iota_from_gpu_compiler(Queue& queue, Buffer<int>& out);
Event double_with_kernel_lambda(Queue& queue, Buffer<int>& out);
Event double_with_wrapped_kernel_lambda(Queue& queue, Buffer<int>& out);
Event double_with_plain_lambda(Queue& queue, Buffer<int>& out);

}  // namespace tandem::test
