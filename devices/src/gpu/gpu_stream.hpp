#pragma once

#include <tandem/devices/device.hpp>

#include "gpu/card.hpp"
#include "gpu/launch_batch.hpp"

#include <deque>
#include <vector>

namespace tandem::detail::gpu {

Status enqueue_copy(void* to, const void* from, ByteRows rows, StreamHandle stream);

/// Recording an event costs about a third of a launch, so a stream sets such a *mark* only where it is of use: for
/// another stream to wait on, around an operation that is timed, and ahead of a long operation, which would otherwise
/// hide the completion of those before it. Beyond the last mark, the stream itself is queried.
///
/// Brief kernels wait in a batch until anything else is asked of the stream. A batch grows no longer than what is in
/// flight before it, so that the GPU has work meanwhile.
class GpuStream final : public Stream {
public:
    /// `card` must be the current device.
    GpuStream(Accelerator& device, Card& card, bool urgent);
    ~GpuStream() override;

    Fence launch(const Launch& launch, Timing* timing) override;
    Fence replay(Recording& recording, const Recording::Launches& launches, Timing* timing) override;
    Fence copy(void* to, const void* from, ByteRows rows, Timing* timing) override;
    Fence fill(void* to, std::byte value, ByteRows rows) override;

    void* native() const override { return stream_.get(); }

    void flush() override;
    void poll() override;

private:
    struct Mark {
        Ticket ticket;
        OwnedEvent event;
        /// These two are set if the operation was timed.
        OwnedEvent start;
        Timing* timing;
    };

    void wait_for_other(Fence fence) override;

    template <class Operation>
    Fence issue(bool brief, Timing* timing, Operation operation);
    void call(const Launch& launch, Function& function);
    Fence launch_checked(const Launch& launch, Timing* timing);
    void call_native(const Launch& launch);
    bool suits_batch(const Launch& launch, const Function& function) const;
    Fence launch_in_batch(const Launch& launch, Function& function);

    Ticket unmarked() { return end().ticket - (marks_.empty() ? completed() : marks_.back().ticket); }
    void mark();
    OwnedEvent record(bool timed, StreamHandle stream);
    double seconds_between(const OwnedEvent& first, const OwnedEvent& second);
    void renew_epoch();
    void pass_oldest_mark();

    bool succeeded(Status status) { return card_.succeeded(status); }

    Card& card_;
    OwnedStream stream_;
    OwnedMemory reduction_space_;
    std::unique_ptr<KeptObjects> kept_ = std::make_unique<KeptObjects>();
    LaunchBatch batch_{card_, stream_.get()};
    std::deque<Mark> marks_;
    /// Events to use again: plain ones, and ones that keep time.
    std::vector<OwnedEvent> spare_events_[2];
};

}  // namespace tandem::detail::gpu
