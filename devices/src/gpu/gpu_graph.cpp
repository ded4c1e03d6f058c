#include "gpu/gpu_graph.hpp"

#include "gpu/kernel_calls.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::detail::gpu {

bool GpuGraph::Node::matches(const Launch& launch) const {
    return std::memcmp(kernel.data(), launch.kernel, kernel.size()) == 0 &&
           std::equal(bindings.begin(), bindings.end(), launch.bindings);
}

void GpuGraph::Node::remember(const Launch& launch) {
    const auto* bytes = static_cast<const std::byte*>(launch.kernel);
    kernel.assign(bytes, bytes + launch.code->kernel_bytes);
    bindings.assign(launch.bindings, launch.bindings + launch.binding_count);
}

GpuGraph::GpuGraph(const Recording& recording, std::span<const Launch> launches, Card& card, StreamHandle stream)
    : nodes_(launches.size()) {
    GraphHandle graph = nullptr;
    check(TANDEM_GPU_API(GraphCreate)(&graph, 0), "create a graph");
    graph_.reset(graph);
    std::vector<GraphNodeHandle> after;
    for (std::size_t position = 0; position < launches.size(); ++position) {
        const Launch& launch = launches[position];
        Node& node = nodes_[position];
        after.clear();
        for (const int earlier : recording.predecessors[position])
            std::ranges::copy(nodes_[earlier].calls, std::back_inserter(after));
        if (launch.code->reduces) node.reduction_space = make_reduction_space(stream);
        make_calls(launch, card.function(launch.code->prepare_gpu), node.reduction_space.get(), card,
                   [&](const FunctionCall& call) {
                       check(add_to_graph(&node.calls.emplace_back(), graph, after, call, card.number),
                             "add a kernel to a graph");
                   });
        node.remember(launch);
    }
    ExecutableHandle executable = nullptr;
    check(TANDEM_GPU_API(GraphInstantiateWithFlags)(&executable, graph, 0), "instantiate a graph");
    executable_.reset(executable);
}

void GpuGraph::launch(std::span<const Launch> launches, Card& card, StreamHandle stream) {
    for (std::size_t position = 0; position < launches.size(); ++position) {
        const Launch& launch = launches[position];
        Node& node = nodes_[position];
        if (node.matches(launch)) continue;
        auto handle = node.calls.begin();
        make_calls(launch, card.function(launch.code->prepare_gpu), node.reduction_space.get(), card,
                   [&](const FunctionCall& call) {
                       check(change_in_graph(executable_.get(), *handle++, call, card.number),
                             "change a kernel in a graph");
                   });
        node.remember(launch);
    }
    card.check_launch(TANDEM_GPU_API(GraphLaunch)(executable_.get(), stream), stream);
}

}  // namespace tandem::detail::gpu
