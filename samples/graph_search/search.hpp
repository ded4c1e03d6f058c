#pragma once

#include "graph.hpp"

#include <tandem/tandem.hpp>

namespace graph_search {

class Search {
public:
    /// It wraps the graph, which must outlive it.
    Search(tandem::Runtime& runtime, const Graph& graph);

    /// Searches from a node, and waits for that.
    void run(int source);
    std::vector<int> levels() const;

private:
    tandem::Queue queue_;
    tandem::Buffer<const int> starts_;
    tandem::Buffer<const int> neighbours_;
    tandem::Buffer<int> levels_;
    tandem::AppendList<int> frontier_;
};

}  // namespace graph_search
