// Searches a graph of skewed degree and a road-like one breadth first, by draining a list.
//
// Usage: sample_graph_search [SIZE]

#include "../size_argument.hpp"
#include "search.hpp"

#include <cstdio>
#include <exception>
#include <vector>

int main(int count, char** arguments) try {
    using namespace graph_search;
    const int nodes = size_argument(count, arguments, 100'000, 2, 1 << 25);
    tandem::Runtime runtime;
    for (const Graph& graph : {skewed_graph(nodes), road_graph(nodes)}) {
        Search search{runtime, graph};
        search.run(0);
        if (search.levels() != search_plainly(graph, 0)) throw tandem::Error("the levels differ");
    }
    std::printf("the levels of %d nodes agree with a plain search in both graphs\n", nodes);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
