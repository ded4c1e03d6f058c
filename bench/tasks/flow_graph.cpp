#include "peers.hpp"

#include <oneapi/tbb/flow_graph.h>

#include <algorithm>
#include <deque>
#include <span>

namespace tandem::bench {
namespace {

/// A flow graph whose edges follow from what its nodes read and write.
class InferredGraph {
public:
    explicit InferredGraph(std::size_t cells) : users_(cells) {}

    template <class Body>
    void add(std::span<const int> read, int written, Body body) {
        Node* const node = &nodes_.emplace_back(graph_, [body](tbb::flow::continue_msg) { body(); });
        Users& target = users_[written];
        before_.assign(target.readers.begin(), target.readers.end());
        before_.push_back(target.writer);
        for (const int cell : read) {
            before_.push_back(users_[cell].writer);
            users_[cell].readers.push_back(node);
        }
        target.writer = node;
        target.readers.clear();
        std::erase(before_, nullptr);
        std::ranges::sort(before_);
        before_.erase(std::ranges::unique(before_).begin(), before_.end());
        for (Node* earlier : before_) tbb::flow::make_edge(*earlier, *node);
        if (before_.empty()) roots_.push_back(node);
    }

    void run() {
        for (Node* root : roots_) root->try_put({});
        graph_.wait_for_all();
    }

private:
    using Node = tbb::flow::continue_node<tbb::flow::continue_msg>;

    struct Users {
        Node* writer = nullptr;
        std::vector<Node*> readers;
    };

    tbb::flow::graph graph_;
    std::deque<Node> nodes_;
    std::vector<Users> users_;
    std::vector<Node*> roots_;
    std::vector<Node*> before_;
};

}  // namespace

void run_in_flow_graph(RandomGraph& graph) {
    InferredGraph flow{graph.cells.size()};
    for (const std::array<int, 3>& task : graph.tasks) {
        flow.add(std::span{task}.first(2), task[2], [task, cells = graph.cells.data()] {
            RandomGraph::mix(cells[task[0]].value, cells[task[1]].value, cells[task[2]].value);
        });
    }
    flow.run();
}

void run_pattern_in_flow_graph(const Pattern& pattern, std::vector<RandomGraph::Cell>& cells) {
    InferredGraph flow{cells.size()};
    for (int step = 0; step < pattern.steps; ++step) {
        for (int point = 0; point < pattern.width_at(step); ++point) {
            const Pattern::Inputs inputs = pattern.inputs_of(step, point);
            const int output = pattern.cell_of(step, point);
            flow.add(std::span{inputs.cells}.first(inputs.count), output, [&pattern, &cells, inputs, output] {
                unsigned sum = 0;
                for (int input = 0; input < inputs.count; ++input) sum += cells[inputs.cells[input]].value;
                cells[output].value = pattern.compute(sum);
            });
        }
    }
    flow.run();
}

}  // namespace tandem::bench
