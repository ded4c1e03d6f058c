#pragma once

// One small kernel, through Tandem and through plain CUDA. The GPU compiler builds these apart from the benchmarks.

#include <tandem/tandem.hpp>

#include <memory>

namespace tandem::bench {

/// Adds 1 to each element.
Event increment(Queue& queue, Buffer<int>& data);

/// The same kernel as a CUDA programmer would launch it, over device memory of its own that starts at 0.
class PlainCuda {
public:
    /// Null in a build without CUDA.
    static std::unique_ptr<PlainCuda> make(int size);

    virtual ~PlainCuda() = default;
    /// Launches the kernel `launches` times in one stream, and synchronises with it.
    virtual void increment(int launches) = 0;
    virtual int last_element() = 0;
};

}  // namespace tandem::bench
