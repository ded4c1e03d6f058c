#pragma once

#include <cstdint>
#include <vector>

namespace graph_search {

/// The level of a node to which no path leads.
inline constexpr int unreached = -1;

/// Compressed sparse rows: node `i` has the neighbours from `starts[i]` up to `starts[i + 1]`. An edge is listed at
/// both its ends, and may be repeated.
struct Graph {
    std::vector<int> starts{0};
    std::vector<int> neighbours;

    int nodes() const { return static_cast<int>(starts.size()) - 1; }
};

/// Like a social network: degrees follow a power law with exponent 3 and a mean of about 16. Node 0 is the largest hub,
/// and nearly all others are a few levels from it. It takes from 1 to 2^27 - 1 nodes.
Graph skewed_graph(int nodes, std::uint32_t seed = 1);

/// Like roads: a square lattice with gaps and a few local short cuts, and a mean degree of about 3. Node 0 is a corner,
/// from which nearly all others are reached in up to about 2 sqrt(nodes) levels.
Graph road_graph(int nodes, std::uint32_t seed = 1);

/// The fewest edges from `source` to each node, or `unreached`, by a plain queue.
std::vector<int> search_plainly(const Graph& graph, int source);

}  // namespace graph_search
