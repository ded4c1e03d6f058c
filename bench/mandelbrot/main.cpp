// Mariani-Silver through `Queue::drain`, beside computing each point and beside CUDA's dynamic parallelism.

#include "../duel.hpp"
#include "contestants.hpp"

#include <functional>
#include <numeric>

namespace tandem::bench {
namespace {

enum class Peer { each_point, nested, nested_leaves };

void mariani_silver(benchmark::State& state, Peer peer) {
    constexpr mandelbrot::Picture picture{8192, 512};
    try {
        Runtime runtime{"gpu0"};
        Queue queue{runtime};
        Buffer<int> ours{runtime, {picture.side, picture.side}};
        Buffer<int> theirs{runtime, {picture.side, picture.side}};
        {
            const DeviceAccess<int> lent = peer == Peer::each_point ? DeviceAccess<int>{{}} : theirs.lend_to(1);
            duel(
                state, 3, [&] { draw_by_draining(runtime, queue, picture, ours); },
                [&] {
                    peer == Peer::each_point
                        ? draw_each_point(queue, picture, theirs)
                        : draw_by_nested_launches(picture, lent.data(), peer == Peer::nested_leaves);
                });
        }
        const HostAccess<const int> our_dwells = ours.read();
        const HostAccess<const int> their_dwells = theirs.read();
        const Index differing = std::transform_reduce(our_dwells.begin(), our_dwells.end(), their_dwells.begin(),
                                                      Index{0}, std::plus{}, std::not_equal_to{});
        state.counters["differing_points"] = static_cast<double>(differing);
        // A filament that is thinner than a point can cross a border unseen.
        if (differing > (peer == Peer::each_point ? ours.size() / 10'000 : 0)) state.SkipWithError("wrong result");
    } catch (const Error& error) {
        state.SkipWithError(error.what());
    }
}
BENCHMARK_CAPTURE(mariani_silver, each_point, Peer::each_point)->Iterations(15);
BENCHMARK_CAPTURE(mariani_silver, nested, Peer::nested)->Iterations(15);
BENCHMARK_CAPTURE(mariani_silver, nested_leaves, Peer::nested_leaves)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
