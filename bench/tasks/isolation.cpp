// How soon a host task starts while a GPU's lane is busy with a slow call.

#include "../duel.hpp"

#include <tandem/tandem.hpp>

#include <atomic>
#include <optional>
#include <thread>

namespace tandem::bench {
namespace {

using Clock = std::chrono::steady_clock;

struct Dawdle {
    std::chrono::milliseconds time;

    void native(const NativeStream& /*stream*/, const Chunk& /*chunk*/, View<const char> /*data*/) const {
        for (const Clock::time_point start = Clock::now(); Clock::now() - start < time;) continue;
    }
};

/// Each round wraps so many bytes anew, which pins them, and gives them to a native body that takes `body_time`.
void host_task_beside(benchmark::State& state, Index bytes, std::chrono::milliseconds body_time) {
    std::optional<Runtime> runtime;
    try {
        runtime.emplace("cpu,gpu0");
    } catch (const Error& error) {
        return state.SkipWithError(error.what());
    }
    Queue slow{*runtime};
    Queue other{*runtime};
    std::vector<char> memory(bytes, 1);
    Samples delays;
    Samples rounds;
    while (state.KeepRunning()) {
        const auto data = Buffer<char>::wrap(*runtime, memory);
        Signal running{1};
        const Clock::time_point start = Clock::now();
        slow.dispatch(Grid{1}, Dawdle{body_time}, reads(data, Range{0, 1}), decrements(running));
        // This thread asks the runtime nothing, so that it takes none of the work.
        while (running.load() != 0) {
            std::atomic<Clock::time_point> started{};
            const Clock::time_point submitted = Clock::now();
            other.submit([&] { started = Clock::now(); });
            while (started.load() == Clock::time_point{}) continue;
            delays.add(started.load() - submitted);
            std::this_thread::sleep_for(std::chrono::microseconds{100});
        }
        rounds.add(Clock::now() - start);
    }
    delays.report(state, "start");
    state.counters["slow_call_us"] = rounds.mean();
}
BENCHMARK_CAPTURE(host_task_beside, pinning_1_GB, Index{1} << 30, std::chrono::milliseconds{0})->Iterations(5);
BENCHMARK_CAPTURE(host_task_beside, a_native_body_of_10_ms, 1, std::chrono::milliseconds{10})->Iterations(50);

}  // namespace
}  // namespace tandem::bench
