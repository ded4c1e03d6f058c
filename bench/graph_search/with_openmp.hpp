#pragma once

#include <graph_search/graph.hpp>

#include <memory>
#include <vector>

namespace tandem::bench {

/// Top-down search in one parallel region, with a barrier for each level and a buffer for each thread.
class SearchWithOpenMp {
public:
    /// The graph must outlive this object.
    explicit SearchWithOpenMp(const graph_search::Graph& graph);
    ~SearchWithOpenMp();

    /// Resets the levels, and searches.
    void run(int source);
    /// Those of the last run.
    std::vector<int> levels() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
