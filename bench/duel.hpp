#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace tandem::bench {

/// The times of one contestant, in microseconds.
class Samples {
public:
    /// Runs `function` a few times in a row, as a program would, and keeps each time.
    template <class Function>
    void take(int count, Function& function) {
        for (int sample = 0; sample < count; ++sample) {
            const auto start = std::chrono::steady_clock::now();
            function();
            add(std::chrono::steady_clock::now() - start);
        }
    }

    void add(std::chrono::duration<double, std::micro> time) { times_.push_back(time.count()); }

    double quantile(double fraction) {
        const auto nth =
            times_.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(times_.size() - 1));
        std::nth_element(times_.begin(), nth, times_.end());
        return *nth;
    }

    double mean() const {
        return std::accumulate(times_.begin(), times_.end(), 0.0) / static_cast<double>(times_.size());
    }
    /// Until `quantile` is called.
    double first() const { return times_.front(); }

    void report(benchmark::State& state, const std::string& name) {
        state.counters[name + "_us"] = quantile(0.5);
        state.counters[name + "_mean_us"] = mean();
        state.counters[name + "_p99_us"] = quantile(0.99);
    }

private:
    std::vector<double> times_;
};

inline void expect(benchmark::State& state, bool right) {
    if (!right) state.SkipWithError("wrong result");
}

/// Runs a benchmark, and reports what it throws, such as the lack of a GPU.
template <class Function>
void guarded(benchmark::State& state, Function function) try {
    function();
} catch (const std::runtime_error& error) {
    state.SkipWithError(error.what());
}

/// Times Tandem and a peer in turns of `runs_per_turn` runs, so that both meet the same state of the machine. Reports
/// the first run of each and, after a turn to warm up, the median, mean and 99th percentile, with their ratios. Returns
/// how often each ran.
template <class Ours, class Theirs>
std::int64_t duel(benchmark::State& state, int runs_per_turn, Ours ours, Theirs theirs) {
    const auto warm_up = [&](const std::string& name, auto& function) {
        Samples samples;
        samples.take(runs_per_turn, function);
        state.counters[name + "_first_us"] = samples.first();
    };
    warm_up("tandem", ours);
    warm_up("peer", theirs);
    Samples tandem;
    Samples peer;
    while (state.KeepRunning()) {
        tandem.take(runs_per_turn, ours);
        peer.take(runs_per_turn, theirs);
    }
    tandem.report(state, "tandem");
    peer.report(state, "peer");
    state.counters["ratio"] = tandem.quantile(0.5) / peer.quantile(0.5);
    state.counters["ratio_of_means"] = tandem.mean() / peer.mean();
    return (state.iterations() + 1) * runs_per_turn;
}

}  // namespace tandem::bench
