#pragma once

#include <tandem/tandem.hpp>

#include <memory>

namespace tandem::bench {

/// A small kernel that adds 1 to each element, and another that adds 2.
Event add_one(Queue& queue, Buffer<int>& data);
Event add_one(Queue& queue, Buffer<int>& data, DeviceSet devices);
Event add_two(Queue& queue, Buffer<int>& data);
ResidentKernels resident_additions();

/// One whose amount is an argument.
struct Add {
    int amount;
    TANDEM_KERNEL void operator()(Item<1> i, View<int> data) const { data[i] += amount; }
};
GraphNodeOf<Add> record_addition(Graph& graph, Buffer<int>& data);

/// Arithmetic that keeps every device busy, for a time in proportion to `rows`.
Event keep_busy(Queue& queue, Index rows, DeviceId device);

/// The same small kernels in plain CUDA, on a stream and an array of its own.
class PlainCuda {
public:
    /// Null in a build without a GPU back end.
    static std::unique_ptr<PlainCuda> make(int size);
    virtual ~PlainCuda() = default;

    /// Launches the kernels in turn, `launches` times in all, and synchronises.
    virtual void launch(int launches) = 0;

    /// Makes a graph of a chain of additions of 1.
    virtual void record(int kernels) = 0;
    virtual void change_first(int amount) = 0;
    /// Launches the graph, and synchronises.
    virtual void replay() = 0;

    virtual int last_element() = 0;
};

}  // namespace tandem::bench
