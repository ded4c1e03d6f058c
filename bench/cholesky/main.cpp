// The Cholesky sample on 16,384 x 16,384 doubles, host to host, beside the same calls in one CUDA stream.

#include "../duel.hpp"
#include "one_stream.hpp"

#include <cholesky/factor.hpp>
#include <cholesky/matrix.hpp>

#include <algorithm>

namespace tandem::bench {
namespace {

void cholesky_on_gpu(benchmark::State& state) {
    guarded(state, [&] {
        const auto n = static_cast<int>(state.range(0));
        constexpr int tile_size = 1024;
        Runtime runtime{"gpu0"};
        Queue queue{runtime};
        std::vector<double> start(static_cast<std::size_t>(n) * n);
        cholesky::fill_matrix(start.data(), n, n);
        std::vector<double> memory(start.size());
        std::vector<double> callers(start.size());
        auto matrix = Buffer<double>::wrap(runtime, memory.data(), {n, n});
        const std::shared_ptr<double[]> pinned = pinned_matrix(n);
        CholeskyInOneStream peer{n, tile_size};

        const auto kept = [&] { cholesky::factor(queue, matrix, tile_size); };
        const auto wrapping = [&] {
            auto wrapped = Buffer<double>::wrap(runtime, callers.data(), {n, n});
            cholesky::factor(queue, wrapped, tile_size);
        };
        const auto theirs = [&] { peer.run(pinned.get()); };
        const auto take_turns = [&](Samples(&samples)[3]) {
            std::ranges::copy(start, matrix.overwrite().data());
            samples[0].take(1, kept);
            std::ranges::copy(start, callers.data());
            samples[1].take(1, wrapping);
            std::ranges::copy(start, pinned.get());
            samples[2].take(1, theirs);
        };
        // The matrix that is kept gets pinned in the course of these.
        Samples first[3];
        for (int turn = 0; turn < 4; ++turn) take_turns(first);
        Samples later[3];
        while (state.KeepRunning()) take_turns(later);
        for (std::size_t which = 0; const std::string name : {"tandem", "wrapping", "peer"}) {
            state.counters[name + "_first_us"] = first[which].first();
            later[which++].report(state, name);
        }
        state.counters["ratio_of_means"] = later[0].mean() / later[2].mean();
        state.counters["ratio_of_wrapping"] = later[1].mean() / later[0].mean();
        expect(state, cholesky::relative_residual(callers.data(), n, n) <= cholesky::tolerance &&
                          cholesky::relative_residual(matrix.read().data(), n, n) <= cholesky::tolerance &&
                          cholesky::relative_residual(pinned.get(), n, n) <= cholesky::tolerance);
    });
}
BENCHMARK(cholesky_on_gpu)->Arg(16'384)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
