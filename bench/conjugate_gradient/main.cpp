// The conjugate-gradient sample beside hand-written CUDA, from std::vectors to a std::vector.

#include "../duel.hpp"
#include "by_hand.hpp"

#include <conjugate_gradient/solver.hpp>

#include <stdexcept>

namespace tandem::bench {
namespace {

using namespace conjugate_gradient;

void solve_poisson(benchmark::State& state, const char* devices) {
    SparseMatrix a = poisson_matrix(static_cast<int>(state.range(0)));
    std::vector<double> b = right_hand_side(a.rows());
    std::vector<double> x;
    try {
        Runtime runtime{devices};
        struct {
            const char* name;
            std::function<int()> solve;
            Samples samples = {};
        } contestants[] = {{"tandem", [&] { return solve(runtime, a, b, x); }},
                           {"pinning", prepare_by_hand(a, b, x, true)},
                           {"pageable", prepare_by_hand(a, b, x, false)}};
        for (auto& contestant : contestants) {
            Samples first;
            first.take(1, contestant.solve);
            if (&contestant == contestants) state.counters["tandem_first_us"] = first.quantile(0);
        }
        while (state.KeepRunning()) {
            for (auto& contestant : contestants) contestant.samples.take(1, contestant.solve);
        }
        for (auto& contestant : contestants) {
            std::ranges::fill(x, 0);
            state.counters[std::string{contestant.name} + "_steps"] = contestant.solve();
            expect(state, relative_residual(a, x, b) <= 2 * tolerance);
            contestant.samples.report(state, contestant.name);
        }
        state.counters["ratio"] = contestants[0].samples.quantile(0.5) /
                                  std::min(contestants[1].samples.quantile(0.5), contestants[2].samples.quantile(0.5));
    } catch (const std::runtime_error& error) {
        state.SkipWithError(error.what());
    }
}
BENCHMARK_CAPTURE(solve_poisson, gpu, "gpu0")->Arg(64)->Arg(128)->Iterations(9);
BENCHMARK_CAPTURE(solve_poisson, both, "cpu,gpu0")->Arg(64)->Arg(128)->Iterations(9);

}  // namespace
}  // namespace tandem::bench
