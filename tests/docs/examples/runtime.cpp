// The examples of docs/reference/runtime.md.

#include <tandem/queues/ring.hpp>
#include <tandem/tandem.hpp>

#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "kernels.hpp"

namespace runtime_examples {

using namespace tandem;
using namespace kernel_examples;

// Shows: Runtime, DeviceInfo, MissingDevice, DeviceKind, to_string
void list_devices() {
    Runtime runtime;  // every core and every GPU
    for (const DeviceInfo& device : runtime.devices()) {
        std::cout << device.name << " (" << to_string(device.kind) << "): " << device.model << '\n';
    }
    for (const MissingDevice& device : runtime.missing_devices()) std::cout << device.reason << '\n';
}

// Shows: RuntimeOptions, WarningHandler, FailureHandler
void trace(void (*job)(Runtime&)) {
    const auto log = [](const std::string& message) { std::clog << "tandem: " << message << '\n'; };
    Runtime runtime{
        {.devices = "cpu:threads=4", .on_unobserved_failure = log, .on_warning = log, .trace_file = "job.json"}};
    job(runtime);
    runtime.close();  // throws if the trace cannot be written
}

// Shows: Arena
void share_threads(tbb::task_arena& arena, void (*job)(Runtime&)) {
    Runtime runtime{{.arena = arena}};
    job(runtime);  // its CPU work runs on the arena's threads
}

// Shows: DeviceSet, DeviceId, cpu_device, on
void place(Queue& queue, Buffer<float>& x, Buffer<float>& y, DeviceId gpu) {
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each), on({cpu_device}));
    queue.dispatch(Grid{y.size()}, Scale{2}, updates(y, each), on(DeviceSet::accelerators().without(gpu)));
}

// Shows: NodeShare
void start_rank() {
    const NodeShare share = NodeShare::of_this_process();
    share.take_cores();  // before any thread starts
    Runtime runtime;
    std::cout << "rank " << share.rank << " has " << runtime.devices().size() << " devices\n";
}

// Shows: Queue
void scale_and_print(Runtime& runtime, Buffer<float>& x) {
    Queue queue{runtime};
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each));
    queue.submit([](View<const float> values) { std::cout << values[0] << '\n'; }, reads(x));  // follows the kernel
    queue.wait();
}

// Shows: Dependency
void hold_back(Queue& queue, const Event& uploaded, const Signal& go, Buffer<float>& x) {
    queue.barrier_and({uploaded, go});  // until the event has completed and the signal is 0
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each));
}

// Shows: QueueOptions, Priority
void overtake(Runtime& runtime, Buffer<float>& x) {
    Queue urgent{runtime, {.capacity = 64, .priority = Priority::high}};
    urgent.dispatch(Grid{x.size()}, Scale{2}, updates(x, each)).wait();
}

// Shows: resident, ResidentKernels
void decay(Runtime& runtime, Buffer<float>& state) {
    Queue queue{runtime, {.resident = resident<Scale>().with_units(4)}};
    for (int step = 0; step < 1000; ++step)
        queue.dispatch(Grid{state.size()}, Scale{0.99f}, updates(state, each)).wait();
}

// Shows: DrainOptions
struct Halve {
    TANDEM_KERNEL void operator()(const Range& part, Appender<Range> more) const {
        const Index middle = part.first + part.size() / 2;
        if (part.size() > 64) more.push({part.first, middle}), more.push({middle, part.last});
    }
};

Event subdivide(Queue& queue, AppendList<Range>& parts) {
    return queue.drain(parts, {.at_most = 2}, Halve{});
}

// Shows: Grid, Shape, Geometry
void print_tiling(const Buffer<float>& picture) {
    const Shape shape = picture.shape();
    const Grid grid = Grid{shape[0], shape[1]}.workgroup(32, 8).scratch(1024);
    const Geometry& geometry = grid.geometry();
    std::cout << geometry.grid.slices() << " rows, in workgroups of " << geometry.workgroup_size() << '\n';
}

// Shows: Chunk
struct Fill {
    float value;
    TANDEM_KERNEL void operator()(Item<1> i, View<float> x) const { x[i] = value; }
    void cpu(const Chunk& chunk, View<float> x) const { std::fill_n(&x[chunk.slices.first], chunk.size(), value); }
};

// Shows: LibraryTask
void scale_on_cpu(float* values, Index count);  // such as BLAS and cuBLAS
void scale_in_stream(void* stream, float* values, Index count);

void scale_anywhere(Queue& queue, Buffer<float>& x) {
    const LibraryTask scale{
        [](View<float> v) { scale_on_cpu(v.data(), v.size()); },
        [](const NativeStream& stream, View<float> v) { scale_in_stream(stream.handle<void*>(), v.data(), v.size()); }};
    queue.submit(scale, updates(x));
}

// Shows: Event, ChunkRecord
void report(Queue& queue, Buffer<float>& x) {
    const Event done = queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each));
    done.then([] { std::cout << "scaled\n"; }).wait();
    for (const ChunkRecord& chunk : done.chunks()) {
        std::cout << "device " << chunk.device << " ran " << chunk.slices.size() << " items\n";
    }
}

// Shows: after, named, TaskOption
void publish(Queue& queue, void (*save)(), void (*upload)()) {
    const Event saved = queue.submit(save, named("save"));
    queue.submit(upload, after(saved), named("upload"));  // skipped if `save` throws
}

// Shows: barrier_bit
void announce_end(Queue& queue, std::span<Buffer<float>> parts) {
    for (Buffer<float>& part : parts) queue.dispatch(Grid{part.size()}, Scale{2}, updates(part, each));
    queue.submit([] { std::cout << "all parts have ended\n"; }, barrier_bit());
}

// Shows: with_policy
void share_one_to_three(Queue& queue, Buffer<float>& x) {
    queue.dispatch(Grid{x.size()}, Scale{2}, updates(x, each), with_policy(fixed_ratio({1, 3})));
}

// Shows: work
void iterate(Queue& queue, Buffer<float>& x, int steps) {
    const KernelLambda logistic{[steps] TANDEM_KERNEL(Item<1> i, View<float> values) {
        for (int step = 0; step < steps; ++step) values[i] *= 3.7f * (1 - values[i]);
    }};
    queue.dispatch(Grid{x.size()}, logistic, updates(x, each), work(steps));
}

// Shows: reproducible
float same_in_every_run(Queue& queue, const Buffer<float>& x) {
    Buffer<float> total{queue, 1};
    queue.dispatch(Grid{x.size()}, AddSquares{}, reads(x, each), reduces(total), reproducible());
    return total.read()[0];
}

// Shows: Signal, Condition, decrements
void wait_for_two_of_three(Queue& queue, void (*job)()) {
    Signal left{3};
    for (int copy = 0; copy < 3; ++copy) queue.submit(job, decrements(left));
    left.wait(Condition::less, 2);
}

// Shows: Error, UsageError
void try_devices(const char* list) {
    try {
        const Runtime runtime{list};
    } catch (const UsageError& error) {
        std::cerr << "malformed list: " << error.what() << '\n';
    } catch (const Error& error) {
        std::cerr << "not on this machine: " << error.what() << '\n';
    }
}

// Shows: Cancelled
void give_up_after_a_second(const Event& event) {
    try {
        if (!event.wait_for(std::chrono::seconds{1})) event.cancel();
        event.wait();
    } catch (const Cancelled&) {
        std::cout << "too late\n";
    }
}

// Shows: Ring, Packet, PacketType
bool try_send(Ring& ring, void* record) {
    const std::optional<std::uint64_t> index = ring.try_reserve();
    if (index) ring.publish(*index, Packet{.type = PacketType::host_task, .record = record});
    return index.has_value();
}

// Shows: Doorbell, Ring
Packet receive(Ring& ring, Doorbell& doorbell) {
    Packet packet;
    while (!ring.try_take(packet)) doorbell.sleep(Doorbell::forever, [&] { return ring.has_untaken(); });
    ring.release_below(ring.take_index());
    return packet;
}

}  // namespace runtime_examples
