#pragma once

// Owners for the vendor's handles, and the handling of its error codes.

#include <tandem/queues/error.hpp>

#include <tandem/queues/exit_gate.hpp>
#include "gpu/vendor_calls.hpp"

#include <memory>
#include <string>
#include <type_traits>

namespace tandem::detail::gpu {

inline constexpr Status success = TANDEM_GPU_API(Success);
inline constexpr Status not_ready = TANDEM_GPU_API(ErrorNotReady);

/// Takes the error of a failed call off the thread, so that the application does not find it there, and describes it.
inline std::string take_error(Status status) {
    static_cast<void>(TANDEM_GPU_API(GetLastError)());
    return TANDEM_GPU_API(GetErrorString)(status);
}

inline void check(Status status, const char* action) {
    if (status != success) throw Error(std::string{"could not "} + action + ": " + take_error(status));
}

/// For calls that give something back, whose failure leaves nothing to do: the device is lost, or the process is
/// ending.
inline void ignore(Status status) {
    if (status != success) take_error(status);
}

/// A call can crash while the driver shuts down.
using DriverGate = ExitGate<Status>;

/// Holds a thread between `enter_device` and `leave_device`. Every call of the vendor's needs one, a handle's
/// destruction too. It is false once the process is ending, and no call may be made then.
class CurrentDevice {
public:
    explicit CurrentDevice(int number) : number_(number), before_(pass_ ? enter_device(number) : ThreadSettings{}) {}

    ~CurrentDevice() {
        if (pass_) leave_device(number_, before_);
    }

    CurrentDevice(const CurrentDevice&) = delete;
    CurrentDevice& operator=(const CurrentDevice&) = delete;

    explicit operator bool() const { return static_cast<bool>(pass_); }

private:
    DriverGate::Pass pass_;
    int number_;
    ThreadSettings before_;
};

struct Destroy {
    void operator()(StreamHandle stream) const { ignore(TANDEM_GPU_API(StreamDestroy)(stream)); }
    void operator()(EventHandle event) const { ignore(TANDEM_GPU_API(EventDestroy)(event)); }
    void operator()(GraphHandle graph) const { ignore(TANDEM_GPU_API(GraphDestroy)(graph)); }
    void operator()(PartitionHandle partition) const { destroy_partition(partition); }
    void operator()(ExecutableHandle graph) const { ignore(TANDEM_GPU_API(GraphExecDestroy)(graph)); }
};

struct Free {
    void operator()(void* memory) const { ignore(TANDEM_GPU_API(Free)(memory)); }
};

struct FreeHost {
    void operator()(void* memory) const { ignore(free_mapped(memory)); }
};

using OwnedStream = std::unique_ptr<std::remove_pointer_t<StreamHandle>, Destroy>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<EventHandle>, Destroy>;
using OwnedGraph = std::unique_ptr<std::remove_pointer_t<GraphHandle>, Destroy>;
using OwnedExecutable = std::unique_ptr<std::remove_pointer_t<ExecutableHandle>, Destroy>;
using OwnedPartition = std::unique_ptr<std::remove_pointer_t<PartitionHandle>, Destroy>;
using OwnedMemory = std::unique_ptr<std::byte, Free>;

/// On the current device. The bytes are 0 for the work that is put in `stream` afterwards.
inline OwnedMemory make_zeroed_memory(std::size_t bytes, StreamHandle stream) {
    void* address = nullptr;
    check(TANDEM_GPU_API(Malloc)(&address, bytes), "allocate GPU memory");
    OwnedMemory memory{static_cast<std::byte*>(address)};
    check(TANDEM_GPU_API(MemsetAsync)(address, 0, bytes, stream), "clear GPU memory");
    return memory;
}

}  // namespace tandem::detail::gpu
