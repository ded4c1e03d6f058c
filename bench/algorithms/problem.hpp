#pragma once

// What all contestants compute.

#include <tandem/devices/kernel.hpp>
#include <tandem/queues/range.hpp>

#include <cstdint>

namespace tandem::bench {

enum class Algorithm {
    for_each,
    transform,
    reduce,
    transform_reduce,
    inclusive_scan,
    exclusive_scan,
    copy_if,
    histogram,
    sort
};

using Value = std::uint32_t;
using Total = std::uint64_t;

/// In host memory. `for_each` and `sort` work on `in` alone. A contestant returns the total of a reduction, the count
/// of `copy_if`, or else 0.
struct Arrays {
    Value* in;
    Value* out;
    Index size;
};

struct Step {
    TANDEM_INLINE Value operator()(Value value) const { return 3 * value + 1; }
};

struct StepInPlace {
    TANDEM_INLINE void operator()(Value& value) const { value = Step{}(value); }
};

struct Square {
    TANDEM_INLINE Total operator()(Value value) const { return Total{value} * value; }
};

struct IsOdd {
    TANDEM_INLINE bool operator()(Value value) const { return value % 2 != 0; }
};

inline constexpr int bins = 256;

struct TopByte {
    TANDEM_INLINE Value operator()(Value value) const { return value >> 24; }
};

Total run_with_tbb(Algorithm algorithm, const Arrays& arrays);

}  // namespace tandem::bench
