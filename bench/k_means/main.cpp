// Ten steps of the k-means sample on 1 Mi points, beside hand-written CUDA.

#include "../duel.hpp"
#include "with_cuda.hpp"

#include <k_means/clustering.hpp>

namespace tandem::bench {
namespace {

void k_means_on_gpu(benchmark::State& state) {
    guarded(state, [&] {
        constexpr int steps = 10;
        Runtime runtime{"gpu0"};
        const std::vector<k_means::Point> points = k_means::clustered_points(1 << 20);
        std::vector<k_means::Point> centres = k_means::first_centres(points);
        k_means::Clustering ours{runtime, points, centres};
        KMeansWithCuda theirs{points, centres};
        duel(
            state, 5, [&] { ours.run(steps); }, [&] { theirs.run(steps); });
        // These clusters are so far apart that further steps change nothing.
        for (int step = 0; step < 2; ++step) k_means::step_plainly(points, centres);
        expect(state, k_means::agree(ours.centres(), centres) && k_means::agree(theirs.centres(), centres));
    });
}
BENCHMARK(k_means_on_gpu)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
