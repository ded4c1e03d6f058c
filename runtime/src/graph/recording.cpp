#include <tandem/engine/cutting.hpp>
#include <tandem/engine/engine.hpp>
#include <tandem/runtime/runtime.hpp>

#include "graph/graph_state.hpp"

#include <algorithm>

namespace tandem {
namespace detail {
namespace {

/// A fused task has fixed footprints.
std::optional<DeviceId> fusing_device(const Engine& engine, const Task& task) {
    const auto is_list = [](const TaskAccess& access) { return BufferState::of(access).is_list; };
    if (!task.is<Kernel>() || engine.is_checked || std::ranges::any_of(task.accesses, is_list)) return std::nullopt;
    if (task.code()->native != nullptr || task.code()->takes_lists || KernelSpec::of(task).geometry().grid.size() == 0)
        return std::nullopt;
    return engine.planner.only_accelerator(task);
}

/// For changing what replays may share.
template <class T>
T& own(std::shared_ptr<T>& shared) {
    // Dropping the copy acquires what the owners that have gone did, which `use_count` alone would not.
    if (std::shared_ptr{shared}.use_count() > 2) shared = std::make_shared<T>(*shared);
    return *shared;
}

}  // namespace

Submission GraphState::begin(PacketType type) {
    named_.clear();
    return {engine_, *this, type};
}

int GraphState::index_of(const GraphNode& node) const {
    if (node.graph_ != this || node.index_ >= std::ssize(nodes_))
        throw UsageError("this node is not one of the graph's");
    return node.index_;
}

int GraphState::slot_of(const std::shared_ptr<BufferState>& buffer) {
    if (const auto found = slot_by_buffer_.find(buffer.get()); found != slot_by_buffer_.end()) return found->second;
    slots_.push_back({buffer});
    return slot_by_buffer_[buffer.get()] = static_cast<int>(slots_.size() - 1);
}

GraphNode GraphState::add(Submission& submission) {
    const Task& task = submission.finish_record();
    Node node{{task.is<Kernel>() ? PacketType::kernel_dispatch : PacketType::host_task, task.code(), {Shape{1}}},
              named_,
              named_,
              fusing_device(*engine_, task)};
    if (task.options != nullptr) node.task.name = task.options->name;
    if (const KernelSpec* spec = task.is<Kernel>() ? &KernelSpec::of(task) : nullptr) {
        node.task.geometry = spec->geometry();
        if (spec->options != nullptr) node.task.options = *spec->options;
        if (options_of(task).policy != nullptr) node.task.policy = *spec->options->policy;
    }
    if (node.device) complete(node.task.geometry, node.task.code->portable_body);
    for (const TaskAccess& access : task.accesses) {
        const auto [footprint, most_per_item, reduction] = detail_of(task, access);
        const int slot = slot_of(BufferState::of(access).shared_from_this());
        slots_[slot].is_written |= access.mode != AccessMode::read;
        node.task.accesses.push_back({slot, access.mode, access.history->region_of(access), footprint, most_per_item,
                                      reduction != nullptr ? std::make_shared<Reduction>(*reduction) : nullptr,
                                      static_cast<int>(access.parameter)});
    }
    return append(std::move(node), std::move(next_body_));
}

void GraphState::add_clearing(const std::shared_ptr<BufferState>& list) {
    if (list->engine != engine_) throw UsageError("the list belongs to another runtime than the graph");
    append({{.name = "clear", .accesses = {{slot_of(list), AccessMode::overwrite, History::everything}}}}, nullptr);
}

GraphNode GraphState::append(Node node, std::shared_ptr<void> body) {
    Bodies& bodies = own(bodies_);
    bodies.resize(nodes_.size() + 1);
    bodies.back() = std::move(body);
    GraphNode handle;
    handle.graph_ = this;
    handle.index_ = static_cast<int>(nodes_.size());
    std::vector<int>& before = node.predecessors;
    for (const SlotAccess& access : node.task.accesses) {
        slots_[access.slot].users.update(access.elements, [&](const Box&, Slot::Users& users) {
            before.push_back(users.writer);
            if (access.mode == AccessMode::read) return users.readers.push_back(handle.index_);
            before.insert(before.end(), users.readers.begin(), users.readers.end());
            users = {handle.index_, {}};
        });
    }
    std::erase_if(before, [&](int other) { return other < 0 || other == handle.index_; });
    std::ranges::sort(before);
    before.erase(std::ranges::unique(before).begin(), before.end());
    nodes_.push_back(std::move(node));
    return handle;
}

void GraphState::set_body(const GraphNode& node, std::shared_ptr<void> body) {
    const int index = index_of(node);
    if (!parts_.empty() && index < parts_.back().nodes.last) {
        Part& part = parts_[nodes_[index].part];
        if (part.bodies) {
            own(part.bodies).bodies[index - part.nodes.first] = body;
            ++part.bodies->versions[index - part.nodes.first];
        }
    }
    own(bodies_)[index] = std::move(body);
}

void GraphState::swap_buffers(const std::shared_ptr<BufferState>& one, const std::shared_ptr<BufferState>& other) {
    if (one->engine != engine_ || other->engine != engine_)
        throw UsageError("a buffer belongs to another runtime than the graph");
    if (one->layout.shape.box() != other->layout.shape.box() || one->layout.pitch != other->layout.pitch ||
        one->layout.shape.dimensions != other->layout.shape.dimensions ||
        one->storage.placement != other->storage.placement) {
        throw UsageError(
            "buffers can change places in a graph only if they have the same shape and placement, and rows of the same "
            "pitch");
    }
    auto first = slot_by_buffer_.extract(one.get());
    auto second = slot_by_buffer_.extract(other.get());
    if (!first && !second) throw UsageError("the graph accesses neither of the two buffers");
    const auto give = [&](auto entry, const std::shared_ptr<BufferState>& buffer) {
        if (!entry) return;
        entry.key() = buffer.get();
        slots_[entry.mapped()].buffer = buffer;
        slot_by_buffer_.insert(std::move(entry));
    };
    give(std::move(first), other);
    give(std::move(second), one);
}

}  // namespace detail

Graph::Graph(Runtime& runtime) : state_(std::make_unique<detail::GraphState>(runtime.engine())) {}
Graph::~Graph() = default;
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;

detail::GraphState& Graph::state() const {
    if (!state_) throw UsageError("this graph has been moved from");
    return *state_;
}

detail::Submission Graph::begin(PacketType type) const {
    return state().begin(type);
}

GraphNode Graph::add(detail::Submission& submission) const {
    return state().add(submission);
}

void Graph::add_clearing(const detail::BufferHandle& list) const {
    state().add_clearing(list.state());
}

void Graph::set_body(const GraphNode& node, std::shared_ptr<void> body) const {
    state().set_body(node, std::move(body));
}

void Graph::swap_handles(const detail::BufferHandle& one, const detail::BufferHandle& other) const {
    state().swap_buffers(one.state(), other.state());
}

std::string Graph::to_dot() const {
    return state().to_dot();
}

}  // namespace tandem
