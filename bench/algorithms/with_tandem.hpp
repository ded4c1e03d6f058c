#pragma once

#include "problem.hpp"

#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/runtime.hpp>

namespace tandem::bench {

/// Wraps the arrays, on the devices of TANDEM_DEVICES.
struct WithTandem {
    explicit WithTandem(const Arrays& arrays);

    /// Returns once the result is in host memory.
    Total run(Algorithm algorithm);

    Runtime runtime;
    Queue queue{runtime};
    Buffer<Value> in;
    Buffer<Value> out;
    Buffer<Total> total{runtime, 1};
    Buffer<Index> count{runtime, 1};
};

}  // namespace tandem::bench
