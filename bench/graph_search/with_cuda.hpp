#pragma once

#include <graph_search/graph.hpp>

#include <memory>
#include <vector>

namespace tandem::bench {

/// Top-down search in plain CUDA: a launch and a wait for each level, and a thread for each node of the frontier.
class SearchWithCuda {
public:
    /// Uploads the graph. Throws std::runtime_error without a GPU.
    explicit SearchWithCuda(const graph_search::Graph& graph);
    ~SearchWithCuda();

    /// Resets the levels, and searches.
    void run(int source);
    /// Those of the last run.
    std::vector<int> levels() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tandem::bench
