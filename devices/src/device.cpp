#include <tandem/devices/device.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::detail {

Fence Stream::launch_each(const Recording& recording, const Recording::Launches& launches, Timing* timing) {
    const auto count = static_cast<int>(recording.predecessors.size());
    for (int number = 0; number < count; ++number) launch(launches(number), number == count - 1 ? timing : nullptr);
    return end();
}

Fence ResidentStream::copy(void* /*to*/, const void* /*from*/, Index /*bytes*/, Timing* /*timing*/) {
    throw Error("a resident stream cannot copy");
}

Fence ResidentStream::fill(void* /*to*/, std::byte /*value*/, Index /*bytes*/) {
    throw Error("a resident stream cannot fill");
}

}  // namespace tandem::detail
