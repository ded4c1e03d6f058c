#include "with_openmp.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace tandem::bench {
namespace {

using namespace graph_search;

// The atomics only decide who gets a node or a place in the queue. The barrier after each level orders all else.
constexpr auto relaxed = std::memory_order_relaxed;
constexpr int buffer_size = 1024;
constexpr int nodes_per_turn = 64;

bool claim(int& node_level, int level) {
    const std::atomic_ref shared{node_level};
    int expected = unreached;
    return shared.load(relaxed) == unreached && shared.compare_exchange_strong(expected, level, relaxed);
}

}  // namespace

struct SearchWithOpenMp::State {
    const Graph& graph;
    // Left untouched, so that the threads place the pages.
    std::unique_ptr<int[]> levels = std::make_unique_for_overwrite<int[]>(graph.nodes());
    /// A node enters it once, so the frontiers lie in it one after the other.
    std::unique_ptr<int[]> queue = std::make_unique_for_overwrite<int[]>(graph.nodes());
};

SearchWithOpenMp::SearchWithOpenMp(const Graph& graph) : state_{new State{graph}} {}

SearchWithOpenMp::~SearchWithOpenMp() = default;

void SearchWithOpenMp::run(int source) {
    const int nodes = state_->graph.nodes();
    const int* starts = state_->graph.starts.data();
    const int* neighbours = state_->graph.neighbours.data();
    int* levels = state_->levels.get();
    int* queue = state_->queue.get();
    queue[0] = source;
    // While one level's count grows, the one before may still be read, and the next is cleared: one barrier is enough.
    alignas(64) std::atomic<int> counts[3] = {};
#pragma omp parallel firstprivate(starts, neighbours, levels, queue)
    {
#pragma omp for schedule(static)
        for (int node = 0; node < nodes; ++node) levels[node] = node == source ? 0 : unreached;

        int buffer[buffer_size];
        int buffered = 0;
        for (int level = 1, first = 0, last = 1; first < last; ++level) {
            std::atomic<int>& count = counts[level % 3];
            const auto flush = [&] {
                std::copy_n(buffer, buffered, queue + last + count.fetch_add(buffered, relaxed));
                buffered = 0;
            };
#pragma omp master
            counts[(level + 1) % 3].store(0, relaxed);
#pragma omp for schedule(dynamic, nodes_per_turn) nowait
            for (int i = first; i < last; ++i) {
                for (int edge = starts[queue[i]], end = starts[queue[i] + 1]; edge < end; ++edge) {
                    const int neighbour = neighbours[edge];
                    if (!claim(levels[neighbour], level)) continue;
                    buffer[buffered++] = neighbour;
                    if (buffered == buffer_size) flush();
                }
            }
            if (buffered > 0) flush();
#pragma omp barrier
            first = std::exchange(last, last + count.load(relaxed));
        }
    }
}

std::vector<int> SearchWithOpenMp::levels() const {
    return {state_->levels.get(), state_->levels.get() + state_->graph.nodes()};
}

}  // namespace tandem::bench
