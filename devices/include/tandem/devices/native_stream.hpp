#pragma once

#include <tandem/devices/device_info.hpp>

namespace tandem {
namespace detail {

class TemporarySource {
public:
    virtual void* allocate_temporary(Index bytes) = 0;

protected:
    ~TemporarySource() = default;
};

}  // namespace detail

/// Where a kernel's `native` body puts its work: a stream of the GPU that is current during the call.
///
/// The body must only enqueue. Other work for that GPU waits meanwhile, so it must not wait for the stream, and cannot
/// for a task. If it throws, the dispatch fails.
class NativeStream {
public:
    /// The vendor's stream: `stream.handle<cudaStream_t>()`.
    template <class Handle>
    Handle handle() const {
        return static_cast<Handle>(handle_);
    }

    DeviceId device() const { return device_; }

    /// Uninitialised memory that the GPU can use until the chunk has completed, aligned to 256. Throws Error.
    template <class T>
    T* temporary(Index count) const {
        return static_cast<T*>(source_.allocate_temporary(count * static_cast<Index>(sizeof(T))));
    }

    /// For Tandem's own classes.
    NativeStream(void* handle, DeviceId device, detail::TemporarySource& source)
        : handle_(handle), device_(device), source_(source) {}

private:
    void* handle_;
    DeviceId device_;
    detail::TemporarySource& source_;
};

}  // namespace tandem
