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
        auto matrix = Buffer<double>::wrap(runtime, memory.data(), {n, n});
        const std::shared_ptr<double[]> pinned = pinned_matrix(n);
        CholeskyInOneStream peer{n, tile_size};

        const auto ours = [&] { cholesky::factor(queue, matrix, tile_size); };
        const auto theirs = [&] { peer.run(pinned.get()); };
        const auto take_turns = [&](Samples& tandem, Samples& other) {
            std::ranges::copy(start, matrix.overwrite().data());
            tandem.take(1, ours);
            std::ranges::copy(start, pinned.get());
            other.take(1, theirs);
        };
        Samples first[2];
        Samples later[2];
        take_turns(first[0], first[1]);
        while (state.KeepRunning()) take_turns(later[0], later[1]);
        state.counters["tandem_first_us"] = first[0].first();
        state.counters["peer_first_us"] = first[1].first();
        later[0].report(state, "tandem");
        later[1].report(state, "peer");
        state.counters["ratio_of_means"] = later[0].mean() / later[1].mean();
        expect(state, cholesky::relative_residual(matrix.read().data(), n, n) <= cholesky::tolerance &&
                          cholesky::relative_residual(pinned.get(), n, n) <= cholesky::tolerance);
    });
}
BENCHMARK(cholesky_on_gpu)->Arg(16'384)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
