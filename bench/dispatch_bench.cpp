// What the runtime adds to a kernel, beside plain CUDA and plain oneTBB.

#include "dispatch_kernels.hpp"
#include "duel.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <thread>

namespace tandem::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Runs `contest(runtime)`, or reports why it could not.
template <class Contest>
void on_devices(benchmark::State& state, const char* devices, Contest contest) {
    try {
        Runtime runtime{devices};
        contest(runtime);
    } catch (const Error& error) {
        state.SkipWithError(error.what());
    }
}

/// Two small kernels in turn, each depending on the one before, and a wait after every so many.
void gpu_chain(benchmark::State& state, bool is_resident) {
    const auto length = static_cast<int>(state.range(0));
    const auto size = static_cast<int>(state.range(1));
    on_devices(state, "gpu0", [&](Runtime& runtime) {
        Queue queue{runtime, {.resident = is_resident ? resident_additions() : ResidentKernels{}}};
        Buffer<int> data{runtime, size};
        const std::unique_ptr<PlainCuda> cuda = PlainCuda::make(size);
        unsigned dispatched = 0;
        const auto dispatch = [&] { return dispatched++ % 2 == 0 ? add_one(queue, data) : add_two(queue, data); };
        const auto through_tandem = [&] {
            for (int kernel = 1; kernel < length; ++kernel) dispatch();
            dispatch().wait();
        };
        const std::int64_t sum = duel(state, 200, through_tandem, [&] { cuda->launch(length); }) * length * 3 / 2;
        expect(state, data.read()[size - 1] == sum && cuda->last_element() == sum);
    });
}
BENCHMARK_CAPTURE(gpu_chain, ordinary, false)
    ->ArgNames({"kernels", "items"})
    ->ArgsProduct({{1, 20}, {4096}})
    ->Iterations(20);
BENCHMARK_CAPTURE(gpu_chain, resident, true)
    ->ArgNames({"kernels", "items"})
    ->ArgsProduct({{1, 20}, {256, 1024, 4096}})
    ->Iterations(20);

/// A recorded chain, whose first kernel gets a new argument before each replay or keeps its own.
void gpu_graph(benchmark::State& state) {
    constexpr int size = 4096;
    const auto length = static_cast<int>(state.range(0));
    const bool changes = state.range(1) != 0;
    on_devices(state, "gpu0", [&](Runtime& runtime) {
        Queue queue{runtime};
        Buffer<int> data{runtime, size};
        Graph graph{runtime};
        const GraphNodeOf<Add> first = record_addition(graph, data);
        for (int kernel = 1; kernel < length; ++kernel) record_addition(graph, data);
        const std::unique_ptr<PlainCuda> cuda = PlainCuda::make(size);
        cuda->record(length);
        int replays[2] = {};
        const auto through_tandem = [&] {
            if (changes) graph.set(first, {++replays[0] % 2 * 2});
            queue.replay(graph).wait();
        };
        const std::int64_t runs = duel(state, 100, through_tandem, [&] {
            if (changes) cuda->change_first(++replays[1] % 2 * 2);
            cuda->replay();
        });
        expect(state, data.read()[size - 1] == runs * length && cuda->last_element() == runs * length);
    });
}
BENCHMARK(gpu_graph)->ArgNames({"kernels", "changes"})->ArgsProduct({{5, 20, 200}, {0, 1}})->Iterations(10);

/// The rows with which `keep_busy` takes a little over a second on `device`.
Index rows_for_a_second(Queue& queue, DeviceId device) {
    Index rows = 256;
    for (Clock::duration took{}; took < 900ms; rows = std::min(rows * 8, rows * 1100ms / took)) {
        const Clock::time_point start = Clock::now();
        keep_busy(queue, rows, device).wait();
        took = Clock::now() - start;
    }
    return rows;
}

/// While the CPU and the GPU each have a dispatch of about a second: the time until a high-priority host task starts,
/// and until a small high-priority kernel has ended on the GPU.
void overtaking(benchmark::State& state) {
    on_devices(state, "cpu,gpu0", [&](Runtime& runtime) {
        Queue queue{runtime};
        Queue urgent{runtime, {.priority = Priority::high}};
        Buffer<int> data{runtime, 4096, Placement::mirrored};
        add_one(urgent, data, {1}).wait();
        const Index rows[] = {rows_for_a_second(queue, cpu_device), rows_for_a_second(queue, 1)};
        Samples host_starts;
        Samples kernel_ends;
        while (state.KeepRunning()) {
            const Event busy[] = {keep_busy(queue, rows[0], cpu_device), keep_busy(queue, rows[1], 1)};
            // Its wait puts the last core to work.
            const std::jthread waiter{[&] { queue.wait(); }};
            for (std::this_thread::sleep_for(5ms); std::ranges::none_of(busy, &Event::ready);
                 std::this_thread::sleep_for(5ms)) {
                // Nobody waits for the host task, so a thread must be taken from the dispatch.
                Signal started{1};
                urgent.submit([&, submitted = Clock::now()] { host_starts.add(Clock::now() - submitted); },
                              decrements(started));
                started.wait(Condition::equal, 0);
                const auto on_gpu = [&] { add_one(urgent, data, {1}).wait(); };
                kernel_ends.take(1, on_gpu);
            }
        }
        host_starts.report(state, "host_start");
        kernel_ends.report(state, "kernel_end");
    });
}
BENCHMARK(overtaking)->Iterations(2)->UseRealTime();

/// One kernel on all cores, against `tbb::parallel_for`.
void cpu_kernel(benchmark::State& state) {
    const Index size = state.range(0);
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    Buffer<int> data{runtime, size};
    // Memory of the same kind for the peer, since huge pages matter at this size.
    Buffer<int> plain{runtime, size};
    const HostAccess<int> elements = plain.write();
    const auto through_tbb = [&] {
        tbb::parallel_for(tbb::blocked_range<Index>{0, size},
                          [values = elements.data()](tbb::blocked_range<Index> part) {
                              for (Index i = part.begin(); i < part.end(); ++i) ++values[i];
                          });
    };
    const std::int64_t runs = duel(
        state, 20, [&] { add_one(queue, data).wait(); }, through_tbb);
    expect(state, data.read()[size - 1] == runs && elements[size - 1] == runs);
}
BENCHMARK(cpu_kernel)->ArgName("items")->Arg(1'000)->Arg(1'000'000)->Arg(64'000'000)->Iterations(10);

}  // namespace
}  // namespace tandem::bench
