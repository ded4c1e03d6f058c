// What the runtime adds to a kernel, beside plain CUDA and plain oneTBB.

#include "dispatch_kernels.hpp"
#include "duel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

namespace tandem::bench {
namespace {

void expect(benchmark::State& state, bool right) {
    if (!right) state.SkipWithError("wrong result");
}

/// A chain of small kernels, each depending on the one before, and one wait.
void gpu_chain(benchmark::State& state) {
    constexpr int size = 4096;
    const auto length = static_cast<int>(state.range(0));
    try {
        Runtime runtime{"gpu0"};
        Queue queue{runtime};
        Buffer<int> data{runtime, size};
        const std::unique_ptr<PlainCuda> cuda = PlainCuda::make(size);
        const auto through_tandem = [&] {
            for (int kernel = 1; kernel < length; ++kernel) increment(queue, data);
            increment(queue, data).wait();
        };
        const std::int64_t runs = duel(state, 100, through_tandem, [&] { cuda->increment(length); });
        expect(state, data.read()[size - 1] == runs * length && cuda->last_element() == runs * length);
    } catch (const Error& error) {
        state.SkipWithError(error.what());
    }
}
BENCHMARK(gpu_chain)->ArgName("kernels")->Arg(1)->Arg(20)->Iterations(40);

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
        state, 20, [&] { increment(queue, data).wait(); }, through_tbb);
    expect(state, data.read()[size - 1] == runs && elements[size - 1] == runs);
}
BENCHMARK(cpu_kernel)->ArgName("items")->Arg(1'000)->Arg(1'000'000)->Arg(64'000'000)->Iterations(10);

/// Independent empty host tasks from one thread, against `tbb::task_group`.
void host_tasks(benchmark::State& state) {
    const auto count = static_cast<int>(state.range(0));
    Runtime runtime{"cpu"};
    Queue queue{runtime};
    const auto through_tandem = [&] {
        for (int task = 0; task < count; ++task) queue.submit([] {});
        queue.wait();
    };
    duel(state, 5, through_tandem, [&] {
        tbb::task_group group;
        for (int task = 0; task < count; ++task) group.run([] {});
        group.wait();
    });
}
BENCHMARK(host_tasks)->ArgName("tasks")->Arg(10'000)->Iterations(10);

}  // namespace
}  // namespace tandem::bench
