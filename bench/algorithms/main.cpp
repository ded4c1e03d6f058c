// Each algorithm beside oneTBB and Thrust, on the same pinned arrays in host memory.

#include "../duel.hpp"
#include "with_tandem.hpp"
#include "with_thrust.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <limits>
#include <memory>

namespace tandem::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// Runs in which Tandem's scheduler learns, before any is timed.
constexpr int learning_runs = 8;
/// A contestant that is far behind does not get all of its runs.
constexpr std::chrono::milliseconds longest_turn{150};

auto allocate(Index size) {
    constexpr Index huge_page = Index{2} << 20;
    const Index bytes = divide_up(size * Index{sizeof(Value)}, huge_page) * huge_page;
    const auto release = [](Value* memory) { std::free(memory); };
    std::unique_ptr<Value, decltype(release)> memory{static_cast<Value*>(std::aligned_alloc(huge_page, bytes))};
    if (!memory) throw std::bad_alloc{};
    madvise(memory.get(), bytes, MADV_HUGEPAGE);
    return memory;
}

/// The finaliser of SplitMix64.
Total scramble(Total bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void in_parts(Index size, const std::function<void(Range)>& function) {
    tbb::parallel_for(tbb::blocked_range<Index>{0, size, 4096}, [&](tbb::blocked_range<Index> part) {
        function({part.begin(), part.end()});
    });
}

void randomise(Value* values, Index size, Total seed) {
    in_parts(size, [=](Range part) {
        for (Index i = part.first; i < part.last; ++i) values[i] = static_cast<Value>(scramble(seed + i));
    });
}

void start_afresh(const Arrays& arrays) {
    randomise(arrays.in, arrays.size, 1);
    randomise(arrays.out, arrays.size, Total{1} << 40);
}

/// Depends on every element of both arrays, and on its place.
Total digest(const Arrays& arrays, Total result) {
    std::atomic<Total> all = result;
    in_parts(arrays.size, [&](Range part) {
        Total own = 0;
        for (Index i = part.first; i < part.last; ++i)
            own += scramble((Total{arrays.in[i]} << 32 | arrays.out[i]) + scramble(i));
        all += own;
    });
    return all;
}

struct Contestant {
    std::string name;
    std::function<Total(Algorithm)> run;
    Samples samples = {};
};

double gpu_share(const Runtime& runtime) {
    double items[2] = {};
    for (const KernelStats& kernel : runtime.stats()) {
        for (const DeviceStats& device : kernel.devices)
            items[device.device == cpu_device ? 0 : 1] += static_cast<double>(device.items);
    }
    return items[1] / (items[0] + items[1]);
}

void compare(benchmark::State& state, Algorithm algorithm) {
    const Index size = state.range(0);
    const auto in = allocate(size);
    const auto out = allocate(size);
    const Arrays arrays{in.get(), out.get(), size};
    start_afresh(arrays);
    std::vector<Contestant> contestants{{"tandem", {}},
                                        {"tbb", [&](Algorithm one) { return run_with_tbb(one, arrays); }}};
    if (auto thrust = prepare_thrust(arrays)) contestants.push_back({"thrust", std::move(thrust)});
    WithTandem ours{arrays};
    Contestant& tandem = contestants[0];
    tandem.run = [&](Algorithm one) { return ours.run(one); };

    // Taking the arrays for writing tells Tandem that no GPU has their values.
    const auto run_once = [&](Contestant& contestant, Samples& samples) {
        HostAccess<Value> held[] = {ours.in.write(), ours.out.write()};
        if (algorithm == Algorithm::sort) randomise(arrays.in, size, 1);
        if (&contestant == &tandem) std::ranges::for_each(held, &HostAccess<Value>::release);
        const Clock::time_point start = Clock::now();
        const Total result = contestant.run(algorithm);
        samples.add(Clock::now() - start);
        return result;
    };
    Samples untimed;
    for (int run = 0; run < learning_runs; ++run) run_once(tandem, untimed);
    const Index runs_per_turn = std::clamp<Index>(200'000'000 / size, 5, 50);
    std::vector<std::reference_wrapper<Contestant>> order{contestants.begin(), contestants.end()};
    while (state.KeepRunning()) {
        // Whoever follows Thrust finds the cores and caches cold for ten runs, so the other two share that place.
        std::swap(order[0], order[1]);
        for (Contestant& contestant : order) {
            const Clock::time_point start = Clock::now();
            if (algorithm != Algorithm::sort || contestant.name != "tbb") run_once(contestant, untimed);
            for (Index run = 0; run == 0 || (run < runs_per_turn && Clock::now() - start < longest_turn); ++run)
                run_once(contestant, contestant.samples);
        }
    }

    std::vector<Total> digests;
    double best_peer = std::numeric_limits<double>::infinity();
    for (Contestant& contestant : contestants) {
        {
            const HostAccess<Value> held[] = {ours.in.write(), ours.out.write()};
            start_afresh(arrays);
        }
        const Total result = run_once(contestant, untimed);
        const HostAccess<const Value> held[] = {ours.in.read(), ours.out.read()};
        digests.push_back(digest(arrays, result));
        expect(state, digests.back() == digests.front());
        contestant.samples.report(state, contestant.name);
        if (&contestant != &tandem) best_peer = std::min(best_peer, contestant.samples.quantile(0.5));
    }
    state.counters["ratio"] = tandem.samples.quantile(0.5) / best_peer;
    state.counters["gpu_share"] = gpu_share(ours.runtime);
}

void at_each_size(benchmark::internal::Benchmark* benchmark) {
    benchmark->RangeMultiplier(10)->Range(1'000'000, 100'000'000)->Iterations(4);
}

BENCHMARK_CAPTURE(compare, for_each, Algorithm::for_each)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, transform, Algorithm::transform)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, reduce, Algorithm::reduce)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, transform_reduce, Algorithm::transform_reduce)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, inclusive_scan, Algorithm::inclusive_scan)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, exclusive_scan, Algorithm::exclusive_scan)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, copy_if, Algorithm::copy_if)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, histogram, Algorithm::histogram)->Apply(at_each_size);
BENCHMARK_CAPTURE(compare, sort, Algorithm::sort)->Apply(at_each_size);

}  // namespace
}  // namespace tandem::bench
