#include "gpu/gpu_stream.hpp"

#include "profiler_range.hpp"

#include <algorithm>

namespace tandem::detail::gpu {
namespace {

/// A completion stays hidden behind at most this many brief operations. The engine retires those before a mark while
/// it waits for the rest.
constexpr Ticket max_unmarked = 16;
constexpr Index max_brief_bytes = Index{512} << 10;

/// The workgroups of one call. HIP counts the items along a dimension in 32 bits.
constexpr Index max_blocks[3] = {(Index{1} << 32) / Geometry::max_workgroup_size - 1, 65535, 65535};
/// For a grid whose length only the device knows: enough to fill it, and few enough to cost little if they are idle.
constexpr Index blocks_per_unit = 8;

/// The time between two events is a float, which resolves a microsecond for about this long.
constexpr double epoch_lifetime_seconds = 8;

struct Call final : GpuCall {
    Call(const Geometry& shape, void* handle, StreamHandle into, int card)
        : geometry(shape), function(handle), stream(into), device(card) {}

    int launch(void** arguments) const override {
        const auto threads = [&](int dimension) { return static_cast<unsigned>(geometry.workgroup[dimension]); };
        return launch_function(function, blocks, {threads(0), threads(1), threads(2)}, geometry.scratch_bytes, stream,
                               arguments, device);
    }

    const Geometry& geometry;
    void* function;
    StreamHandle stream;
    int device;
    unsigned blocks[3] = {};
};

OwnedStream make_stream() {
    StreamHandle stream = nullptr;
    check(TANDEM_GPU_API(StreamCreateWithFlags)(&stream, TANDEM_GPU_API(StreamNonBlocking)), "create a stream");
    return OwnedStream{stream};
}

}  // namespace

GpuStream::GpuStream(Accelerator& device, Card& card) : Stream(device), card_(card), stream_(make_stream()) {}

bool GpuStream::succeeded(Status status) {
    if (status != success && !card_.fault) card_.fault = take_error(status);
    return status == success;
}

OwnedEvent GpuStream::record(bool timed, StreamHandle stream) {
    std::vector<OwnedEvent>& spare = spare_events_[timed ? 1 : 0];
    OwnedEvent event;
    if (spare.empty()) {
        EventHandle created = nullptr;
        succeeded(TANDEM_GPU_API(EventCreateWithFlags)(&created, timed ? 0 : TANDEM_GPU_API(EventDisableTiming)));
        event.reset(created);
    } else {
        event = std::move(spare.back());
        spare.pop_back();
    }
    if (event) succeeded(TANDEM_GPU_API(EventRecord)(event.get(), stream));
    return event;
}

double GpuStream::seconds_between(const OwnedEvent& first, const OwnedEvent& second) {
    float milliseconds = 0;
    succeeded(TANDEM_GPU_API(EventElapsedTime)(&milliseconds, first.get(), second.get()));
    return milliseconds * 1e-3;
}

void GpuStream::renew_epoch() {
    if (card_.epoch && now_seconds() - card_.epoch_seconds < epoch_lifetime_seconds) return;
    if (!card_.epoch_stream) card_.epoch_stream = make_stream();
    // The stream is idle, so the event completes at once.
    card_.epoch = record(true, card_.epoch_stream.get());
    succeeded(TANDEM_GPU_API(EventSynchronize)(card_.epoch.get()));
    card_.epoch_seconds = now_seconds();
}

void GpuStream::mark() {
    if (unmarked() > 0) marks_.push_back({end().ticket, record(false, stream_.get()), nullptr, nullptr});
}

template <class Operation>
Fence GpuStream::issue(bool brief, Timing* timing, Operation operation) {
    if (card_.fault) return next_fence();
    const CurrentDevice current{card_.number};
    if (!brief || unmarked() >= max_unmarked) mark();
    if (timing != nullptr && timing->wants_start) renew_epoch();
    OwnedEvent start = timing != nullptr ? record(true, stream_.get()) : nullptr;
    operation();
    const Fence fence = next_fence();
    if (timing != nullptr) marks_.push_back({fence.ticket, record(true, stream_.get()), std::move(start), timing});
    return fence;
}

Fence GpuStream::launch(const Launch& launch, Timing* timing) {
    const ProfilerRange range{launch.name};
    void* function = prepare(*launch.code);
    return issue(launch.brief, timing, [&] { call(launch, function); });
}

// Loading the code here keeps it out of the first launch's time.
void* GpuStream::prepare(const KernelCode& code) {
    void*& function = card_.functions[&code];
    if (card_.fault || function != nullptr) return function;
    const CurrentDevice current{card_.number};
    check(static_cast<Status>(code.prepare_gpu(static_cast<int>(device().info().max_scratch_bytes), &function)),
          "load its code on the GPU");
    return function;
}

void GpuStream::call(const Launch& launch, void* function) {
    const Index* workgroup = launch.geometry.workgroup;
    const auto call_from = [&](const Index(&first)[3], Index most_across) {
        Call gpu_call{launch.geometry, function, stream_.get(), card_.number};
        for (int dimension = 0; dimension < 3; ++dimension) {
            const Index most = dimension == 0 ? most_across : max_blocks[dimension];
            gpu_call.origin[dimension] = launch.chunk()[dimension].first + first[dimension] * workgroup[dimension];
            gpu_call.blocks[dimension] = std::min(launch.groups(dimension) - first[dimension], most);
        }
        const auto status = static_cast<Status>(launch.code->call_gpu(launch, gpu_call));
        if (status == success) return;
        // An error that the stream reports too is an earlier kernel's, and final. Any other concerns this launch alone.
        const Status lasting = TANDEM_GPU_API(StreamQuery)(stream_.get());
        if (lasting != not_ready && !succeeded(lasting)) return;
        drain();  // The calls before this one have no fence that the caller could wait for.
        check(status, "launch it on the GPU");
    };

    if (launch.geometry.grid.dimensions == 1) {  // These kernels stride, so one call covers any length.
        const bool length_known = launch.length_on_device == nullptr;
        return call_from({0, 0, 0}, length_known ? max_blocks[0] : blocks_per_unit * device().info().compute_units);
    }
    for (Index z = 0; z < launch.groups(2); z += max_blocks[2]) {
        for (Index y = 0; y < launch.groups(1); y += max_blocks[1]) {
            for (Index x = 0; x < launch.groups(0); x += max_blocks[0]) call_from({x, y, z}, max_blocks[0]);
        }
    }
}

Fence GpuStream::copy(void* to, const void* from, Index bytes, Timing* timing) {
    return issue(bytes <= max_brief_bytes, timing, [&] {
        succeeded(TANDEM_GPU_API(MemcpyAsync)(to, from, bytes, TANDEM_GPU_API(MemcpyDefault), stream_.get()));
    });
}

Fence GpuStream::fill(void* to, std::byte value, Index bytes) {
    return issue(bytes <= max_brief_bytes, nullptr,
                 [&] { succeeded(TANDEM_GPU_API(MemsetAsync)(to, static_cast<int>(value), bytes, stream_.get())); });
}

void GpuStream::wait_for_other(Fence fence) {
    if (card_.fault) return;
    const CurrentDevice current{card_.number};
    auto& other = static_cast<GpuStream&>(*fence.stream);
    if (other.marks_.empty() || other.marks_.back().ticket < fence.ticket) other.mark();
    const auto awaited = std::ranges::lower_bound(other.marks_, fence.ticket, {}, &Mark::ticket);
    mark();
    if (!card_.fault) succeeded(TANDEM_GPU_API(StreamWaitEvent)(stream_.get(), awaited->event.get(), 0));
}

void GpuStream::poll() {
    if (idle() || card_.fault) return;
    const CurrentDevice current{card_.number};
    const auto has_ended = [&](Status status) { return status != not_ready && succeeded(status); };
    while (!marks_.empty()) {
        if (!has_ended(TANDEM_GPU_API(EventQuery)(marks_.front().event.get()))) return;
        pass_oldest_mark();
    }
    if (!idle() && has_ended(TANDEM_GPU_API(StreamQuery)(stream_.get()))) complete_through(end().ticket);
}

void GpuStream::pass_oldest_mark() {
    Mark passed = std::move(marks_.front());
    marks_.pop_front();
    if (passed.timing != nullptr) {
        passed.timing->seconds = seconds_between(passed.start, passed.event);
        if (passed.timing->wants_start)
            passed.timing->start = card_.epoch_seconds + seconds_between(card_.epoch, passed.start);
        spare_events_[1].push_back(std::move(passed.start));
    }
    spare_events_[passed.timing != nullptr ? 1 : 0].push_back(std::move(passed.event));
    complete_through(passed.ticket);
}

}  // namespace tandem::detail::gpu
