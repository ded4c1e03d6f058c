#include <tandem/devices/device.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::detail {

Fence Stream::replay(Recording& /*recording*/, std::span<const Launch> launches, Timing* timing) {
    for (const Launch& one : launches) launch(one, &one == &launches.back() ? timing : nullptr);
    return end();
}

Fence ResidentStream::copy(void* /*to*/, const void* /*from*/, Index /*bytes*/, Timing* /*timing*/) {
    throw Error("a resident stream cannot copy");
}

Fence ResidentStream::fill(void* /*to*/, std::byte /*value*/, Index /*bytes*/) {
    throw Error("a resident stream cannot fill");
}

}  // namespace tandem::detail
