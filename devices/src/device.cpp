#include <tandem/devices/device.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::detail {

Fence Stream::launch_each(const Recording& recording, const Recording::Launches& launches, Timing* timing) {
    const auto count = static_cast<int>(recording.predecessors.size());
    for (int number = 0; number < count; ++number) launch(launches(number), number == count - 1 ? timing : nullptr);
    return end();
}

Fence Stream::next_fence() {
    ++device_.issued_;
    return {this, ++issued_};
}

void Stream::complete_through(Ticket ticket) {
    const Ticket before = completed();
    if (ticket == before) return;
    completed_.store(ticket, std::memory_order_release);
    device_.completed_.store(device_.completed() + ticket - before, std::memory_order_relaxed);
}

void Accelerator::set_fault(std::string cause) {
    if (fault() != nullptr) return;
    fault_ = std::move(cause);
    is_lost_.store(true, std::memory_order_release);
}

Error loss_of(const Accelerator& device) {
    return Error{device.info().name + " was lost: " + *device.fault()};
}

Fence ResidentStream::copy(void* /*to*/, const void* /*from*/, ByteRows /*rows*/, Timing* /*timing*/) {
    throw Error("a resident stream cannot copy");
}

Fence ResidentStream::fill(void* /*to*/, std::byte /*value*/, ByteRows /*rows*/) {
    throw Error("a resident stream cannot fill");
}

}  // namespace tandem::detail
