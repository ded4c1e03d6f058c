#pragma once

#include <tandem/devices/kernel.hpp>

// Each stands before a loop. Left to itself, the GPU compiler unrolls the search past the size of the instruction
// cache, yet may leave rolled a loop whose arrays belong in registers.
#if TANDEM_ON_GPU
#define TANDEM_HAAR_UNROLL _Pragma("unroll")
#define TANDEM_HAAR_UNROLL_TWICE _Pragma("unroll 2")
#define TANDEM_HAAR_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define TANDEM_HAAR_UNROLL
#define TANDEM_HAAR_UNROLL_TWICE
#define TANDEM_HAAR_DO_NOT_UNROLL
#endif
