#include "graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace graph_search {
namespace {

using Edges = std::vector<std::pair<int, int>>;

Graph from_edges(int nodes, const Edges& edges) {
    Graph graph{std::vector<int>(nodes + 1), std::vector<int>(2 * edges.size())};
    for (const auto& [from, to] : edges) {
        ++graph.starts[from + 1];
        ++graph.starts[to + 1];
    }
    std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
    std::vector<int> ends = graph.starts;
    for (const auto& [from, to] : edges) {
        graph.neighbours[ends[from]++] = to;
        graph.neighbours[ends[to]++] = from;
    }
    return graph;
}

}  // namespace

Graph skewed_graph(int nodes, std::uint32_t seed) {
    constexpr int edges_per_node = 8;
    std::mt19937 random{seed};
    // Shuffled, or the hubs would share cache lines.
    std::vector<int> by_rank(nodes);
    std::iota(by_rank.begin(), by_rank.end(), 0);
    std::shuffle(by_rank.begin() + 1, by_rank.end(), random);
    // Chung and Lu's model, in which a node's weight is 1 / sqrt(rank).
    const auto pick = [&] {
        const double fraction = static_cast<double>(random()) * 0x1p-32;
        return by_rank[static_cast<int>(fraction * fraction * nodes)];
    };
    Edges edges(static_cast<std::size_t>(nodes) * edges_per_node);
    for (auto& edge : edges) edge = {pick(), pick()};
    std::erase_if(edges, [](const auto& edge) { return edge.first == edge.second; });
    return from_edges(nodes, edges);
}

Graph road_graph(int nodes, std::uint32_t seed) {
    std::mt19937 random{seed};
    std::bernoulli_distribution has_road{0.74}, has_short_cut{0.01};
    // Short cuts across the whole map would leave only a few dozen levels.
    std::uniform_int_distribution reach{1, 2};
    const int side = static_cast<int>(std::ceil(std::sqrt(nodes)));
    Edges edges;
    for (int node = 0; node < nodes; ++node) {
        const auto join = [&](int across, int down) {
            const int x = node % side + across, other = node + across + down * side;
            if (x >= 0 && x < side && other < nodes) edges.emplace_back(node, other);
        };
        if (node < side || has_road(random)) join(1, 0);  // The first row is whole, so that node 0 is never cut off.
        if (has_road(random)) join(0, 1);
        if (has_short_cut(random)) {
            const int length = reach(random);
            join(random() % 2 == 0 ? length : -length, length);
        }
    }
    return from_edges(nodes, edges);
}

std::vector<int> search_plainly(const Graph& graph, int source) {
    std::vector<int> levels(graph.nodes(), unreached);
    std::vector<int> queue{source};
    levels[source] = 0;
    for (std::size_t head = 0; head < queue.size(); ++head) {
        const int node = queue[head];
        for (int edge = graph.starts[node]; edge < graph.starts[node + 1]; ++edge) {
            const int neighbour = graph.neighbours[edge];
            if (levels[neighbour] != unreached) continue;
            levels[neighbour] = levels[node] + 1;
            queue.push_back(neighbour);
        }
    }
    return levels;
}

}  // namespace graph_search
