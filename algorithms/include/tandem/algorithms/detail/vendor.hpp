#pragma once

// The one place that names CUB.

#include <tandem/devices/kernel.hpp>

#if TANDEM_GPU_COMPILER

#include <tandem/devices/gpu/vendor.hpp>

#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

// Earlier versions have no merge, or one that counts in 32 bits.
#if CUB_VERSION >= 300000
#define TANDEM_HAS_GPU_MERGE 1
#include <cub/device/device_merge.cuh>
#else
#define TANDEM_HAS_GPU_MERGE 0
#endif

namespace tandem::detail {
namespace primitives = ::cub;
}

#endif
