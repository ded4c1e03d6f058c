#pragma once

#include <tandem/tandem.hpp>

#include <functional>
#include <memory>

namespace tandem::test {

/// Doubles and counts the elements, with a `cpu` and a `native` body and no portable one.
Event double_natively(Queue& queue, Buffer<int>& data, Buffer<int>& count, const Event& earlier = {},
                      DeviceSet devices = DeviceSet::all());

Event increment(Queue& queue, Buffer<int>& data);
ResidentKernels resident_increment();

/// As `OwnStream::add_slowly`, for a native body.
void add_slowly(const NativeStream& stream, View<int> data, int amount);

/// A stream and some memory of the application's own.
class OwnStream {
public:
    /// Null in a build without a GPU back end.
    static std::unique_ptr<OwnStream> make();
    virtual ~OwnStream() = default;

    virtual void* handle() const = 0;
    /// Takes some milliseconds before it touches the data, so that work which does not wait for it comes first.
    virtual void add_slowly(int* data, Index size, int amount) = 0;
    virtual void synchronize_device() = 0;
    /// Calls `meanwhile` while it captures a graph in the strictest mode. False if the capture has been spoilt.
    virtual bool capture(const std::function<void()>& meanwhile) = 0;
};

}  // namespace tandem::test
