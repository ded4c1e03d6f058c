#pragma once

// Parallel algorithms over buffers, which the scheduler shares between devices. Link Tandem::algorithms.
//
// What holds for all of them:
// - They put one or more tasks on the queue and return at once. The event stands for the whole algorithm.
// - They throw UsageError, having changed nothing, for sizes that do not match or data that overlaps wrongly.
// - Function objects are copied, and are called as const from many threads. GPUs take part if the call is in a file
//   of `tandem_compile_kernels` and `gpu_can_call` them.
// - Task options come last.

#include <tandem/algorithms/copy_if.hpp>
#include <tandem/algorithms/histogram.hpp>
#include <tandem/algorithms/reduce.hpp>
#include <tandem/algorithms/scan.hpp>
#include <tandem/algorithms/sort.hpp>
#include <tandem/algorithms/subrange.hpp>
#include <tandem/algorithms/transform.hpp>
#include <tandem/tandem.hpp>
