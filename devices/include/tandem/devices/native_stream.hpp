#pragma once

#include <tandem/devices/device_info.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tandem {
namespace detail {

class TemporarySource {
public:
    virtual void* allocate_temporary(Index bytes) = 0;

protected:
    ~TemporarySource() = default;
};

/// The objects that a stream keeps, each with an address that stands for its type.
using KeptObjects = std::vector<std::pair<const void*, std::shared_ptr<void>>>;

template <class T>
inline constexpr char type_key = 0;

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

    /// This stream's one `T`, such as a library's handle. It is made at the first call, as `T{stream}`, and destroyed
    /// with the runtime. The bodies of a GPU are called one at a time, so it needs no lock.
    template <class T>
    T& kept() const {
        for (const auto& [type, object] : kept_) {
            if (type == &detail::type_key<T>) return *static_cast<T*>(object.get());
        }
        const std::shared_ptr<T> made{new T{*this}};
        kept_.emplace_back(&detail::type_key<T>, made);
        return *made;
    }

    /// For Tandem's own classes.
    NativeStream(void* handle, DeviceId device, detail::TemporarySource& source, detail::KeptObjects& kept)
        : handle_(handle), device_(device), source_(source), kept_(kept) {}

private:
    void* handle_;
    DeviceId device_;
    detail::TemporarySource& source_;
    detail::KeptObjects& kept_;
};

}  // namespace tandem
