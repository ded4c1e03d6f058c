#pragma once

#include <tandem/devices/device.hpp>

#include "gpu/gpu_calls.hpp"

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tandem::detail::gpu {

/// What the streams of one GPU share.
struct Card {
    int number;
    /// The first error that the card cannot recover from.
    std::optional<std::string> fault = {};
    /// The driver's handles for the kernels that have been loaded.
    std::unordered_map<const KernelCode*, void*> functions = {};
    /// An event whose time on the host's clock is known, for placing the others in a trace.
    OwnedStream epoch_stream = {};
    OwnedEvent epoch = {};
    double epoch_seconds = 0;
};

/// Recording an event costs about a third of a launch, so a stream sets such a *mark* only where it is of use: for
/// another stream to wait on, around an operation that is timed, and ahead of a long operation, which would otherwise
/// hide the completion of those before it. Beyond the last mark, the stream itself is queried.
class GpuStream final : public Stream {
public:
    /// `card` must be the current device.
    GpuStream(Accelerator& device, Card& card);

    Fence launch(const Launch& launch, Timing* timing) override;
    Fence copy(void* to, const void* from, Index bytes, Timing* timing) override;
    Fence fill(void* to, std::byte value, Index bytes) override;

    void poll();
    /// Blocks until all operations have ended.
    void drain() { ignore(TANDEM_GPU_API(StreamSynchronize)(stream_.get())); }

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
    void* prepare(const KernelCode& code);
    void call(const Launch& launch, void* function);

    Ticket unmarked() { return end().ticket - (marks_.empty() ? completed() : marks_.back().ticket); }
    void mark();
    OwnedEvent record(bool timed, StreamHandle stream);
    double seconds_between(const OwnedEvent& first, const OwnedEvent& second);
    void renew_epoch();
    void pass_oldest_mark();

    /// False, with the card marked as lost, after an error.
    bool succeeded(Status status);

    Card& card_;
    OwnedStream stream_;
    std::deque<Mark> marks_;
    /// Events to use again: plain ones, and ones that keep time.
    std::vector<OwnedEvent> spare_events_[2];
};

}  // namespace tandem::detail::gpu
