#include "search.hpp"

namespace graph_search {

using tandem::Appender;
using tandem::View;

struct Start {
    int source;

    TANDEM_KERNEL void operator()(tandem::Item<1> node, View<int> levels) const {
        levels[node] = node == source ? 0 : unreached;
    }
};

/// A round of the drain is a level of the search.
struct Visit {
    TANDEM_KERNEL void operator()(const int& node, Appender<int> more, View<const int> starts,
                                  View<const int> neighbours, View<int> levels) const {
        const int level = tandem::atomic_load(levels[node]) + 1;
        for (int edge = starts[node], end = starts[node + 1]; edge < end; ++edge) {
            const int neighbour = neighbours[edge];
            int& own = levels[neighbour];
            if (tandem::atomic_load(own) == unreached &&
                tandem::atomic_compare_exchange(own, unreached, level) == unreached)
                more.push(neighbour);
        }
    }
};

Search::Search(tandem::Runtime& runtime, const Graph& graph)
    : queue_(runtime),
      starts_(tandem::Buffer<const int>::wrap(runtime, graph.starts)),
      neighbours_(tandem::Buffer<const int>::wrap(runtime, graph.neighbours)),
      levels_(runtime, graph.nodes()),
      frontier_(runtime) {}

void Search::run(int source) {
    queue_.submit([source](Appender<int> first) { first.push(source); }, appends(frontier_));
    queue_.dispatch(tandem::Grid{levels_.size()}, Start{source}, overwrites(levels_, tandem::each));
    queue_.drain(frontier_, {}, Visit{}, reads(starts_), reads(neighbours_), updates(levels_)).wait();
}

std::vector<int> Search::levels() const {
    const tandem::HostAccess<const int> values = levels_.read();
    return {values.begin(), values.end()};
}

}  // namespace graph_search
