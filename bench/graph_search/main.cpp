// The search sample on 2 Mi nodes, beside hand-written CUDA and OpenMP.

#include "../duel.hpp"
#include "with_cuda.hpp"
#include "with_openmp.hpp"

#include <graph_search/search.hpp>

namespace tandem::bench {
namespace {

constexpr int nodes = 2 << 20;

template <class Peer>
void search(benchmark::State& state, Runtime& runtime, const graph_search::Graph& graph) {
    const auto source = static_cast<int>(state.range(0));
    graph_search::Search ours{runtime, graph};
    Peer theirs{graph};
    duel(
        state, 4, [&] { ours.run(source); }, [&] { theirs.run(source); });
    const std::vector<int> levels = graph_search::search_plainly(graph, source);
    expect(state, ours.levels() == levels && theirs.levels() == levels);
}

void skewed_search_on_gpu(benchmark::State& state) {
    guarded(state, [&] {
        Runtime runtime{"gpu0"};
        search<SearchWithCuda>(state, runtime, graph_search::skewed_graph(nodes));
    });
}
BENCHMARK(skewed_search_on_gpu)->Arg(nodes / 2)->Iterations(3);

void road_search_on_cpu(benchmark::State& state) {
    Runtime runtime{"cpu"};
    search<SearchWithOpenMp>(state, runtime, graph_search::road_graph(nodes));
}
BENCHMARK(road_search_on_cpu)->Arg(0)->Iterations(5);

}  // namespace
}  // namespace tandem::bench
