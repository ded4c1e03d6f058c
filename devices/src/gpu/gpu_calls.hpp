#pragma once

// Owners for the vendor's handles, and the handling of its error codes.

#include <tandem/devices/gpu/vendor.hpp>
#include <tandem/queues/error.hpp>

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

/// Makes a GPU the calling thread's current one, and puts the application's back afterwards.
class CurrentDevice {
public:
    explicit CurrentDevice(int number) {
        int current = number;
        ignore(TANDEM_GPU_API(GetDevice)(&current));
        if (current == number) return;
        previous_ = current;
        ignore(TANDEM_GPU_API(SetDevice)(number));
    }

    ~CurrentDevice() {
        if (previous_ >= 0) ignore(TANDEM_GPU_API(SetDevice)(previous_));
    }

    CurrentDevice(const CurrentDevice&) = delete;
    CurrentDevice& operator=(const CurrentDevice&) = delete;

private:
    int previous_ = -1;
};

struct Destroy {
    void operator()(StreamHandle stream) const { ignore(TANDEM_GPU_API(StreamDestroy)(stream)); }
    void operator()(EventHandle event) const { ignore(TANDEM_GPU_API(EventDestroy)(event)); }
};

using OwnedStream = std::unique_ptr<std::remove_pointer_t<StreamHandle>, Destroy>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<EventHandle>, Destroy>;

}  // namespace tandem::detail::gpu
