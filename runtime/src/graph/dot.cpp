#include <tandem/engine/engine.hpp>

#include "graph/graph_state.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace tandem::detail {
namespace {

/// A string that Graphviz shows as it is: no escape, entity or ill-formed UTF-8 gets through.
std::string quoted(std::string_view text) {
    const auto well_formed =
        nlohmann::json::parse(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
            .get<std::string>();
    std::string result = "\"";
    for (const char letter : well_formed) {
        if (letter == '"' || letter == '\\') result += '\\';
        result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        if (letter == '&') result += "amp;";
    }
    return result + '"';
}

}  // namespace

std::string GraphState::to_dot() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << "digraph {\n";
    for (Range nodes; nodes.last < std::ssize(nodes_);) {
        nodes = run_from(nodes.last);
        const bool is_fused = nodes.size() > 1;
        if (is_fused) {
            const DeviceId device = nodes_[nodes.first].device.value_or(cpu_device);
            out << "  subgraph cluster_" << nodes.first
                << " {\n    label=" << quoted(engine_->devices[device].info().name) << ";\n";
        }
        for (Index index = nodes.first; index < nodes.last; ++index) {
            const Template& node = nodes_[index].task;
            out << (is_fused ? "    n" : "  n") << index
                << " [label=" << quoted(node.name.empty() ? node.code->name : node.name)
                << (node.type == PacketType::kernel_dispatch ? ", shape=box" : "") << "];\n";
        }
        if (is_fused) out << "  }\n";
    }
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        for (const int earlier : nodes_[index].predecessors) out << "  n" << earlier << " -> n" << index << ";\n";
    }
    out << "}\n";
    return out.str();
}

}  // namespace tandem::detail
