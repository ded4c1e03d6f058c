// 200 steps of the heat sample on 512 x 512 x 64 floats, beside hand-written CUDA and OpenMP.

#include "../duel.hpp"
#include "with_cuda.hpp"
#include "with_openmp.hpp"

#include <heat/diffusion.hpp>

namespace tandem::bench {
namespace {

using heat::Boundary;

template <class Peer>
void diffuse(benchmark::State& state, const char* devices, Boundary boundary) {
    constexpr heat::Extent extent{512, 512, 64};
    constexpr int checked_steps = 4;
    constexpr int steps = 200;
    const std::vector<float> start = heat::first_field(extent);
    Runtime runtime{devices};
    heat::Diffusion ours{runtime, start, extent, boundary};
    Peer theirs{start, extent, boundary};
    duel(
        state, 1, [&] { ours.run(steps); }, [&] { theirs.run(steps); });
    expect(state, heat::agree(ours.field(), theirs.field()));

    heat::Diffusion again{runtime, start, extent, boundary};
    again.run(checked_steps);
    expect(state, heat::agree(again.field(), heat::diffuse_plainly(start, extent, boundary, checked_steps)));
}

void heat_on_gpu(benchmark::State& state, Boundary boundary) {
    guarded(state, [&] { diffuse<HeatWithCuda>(state, "gpu0", boundary); });
}
BENCHMARK_CAPTURE(heat_on_gpu, interior, Boundary::fixed)->Iterations(5);
BENCHMARK_CAPTURE(heat_on_gpu, periodic, Boundary::periodic)->Iterations(5);

void heat_on_cpu(benchmark::State& state, Boundary boundary) {
    diffuse<HeatWithOpenMp>(state, "cpu", boundary);
}
BENCHMARK_CAPTURE(heat_on_cpu, interior, Boundary::fixed)->Iterations(4);
BENCHMARK_CAPTURE(heat_on_cpu, periodic, Boundary::periodic)->Iterations(4);

}  // namespace
}  // namespace tandem::bench
