#include <tandem/runtime/runtime.hpp>

#include "engine/buffer_state.hpp"
#include "engine/cutting.hpp"
#include "engine/dependencies.hpp"
#include "engine/engine.hpp"
#include "graph/graph_state.hpp"

#include <algorithm>

namespace tandem {
namespace detail {
namespace {

/// A fused task has fixed footprints, and only the accelerator's stream can reduce within one.
std::optional<DeviceId> fusing_device(const Task& task) {
    const auto is_list = [](const TaskAccess& access) { return access.buffer->is_list; };
    if (task.engine.is_checked() || std::ranges::any_of(task.accesses, is_list)) return std::nullopt;
    if (task.kind == TaskKind::host_task) return task.reductions.empty() ? std::optional{cpu_device} : std::nullopt;
    if (task.code->native != nullptr || task.geometry.grid.size() == 0) return std::nullopt;
    return Engine::Lock{task.engine}.executor().planner().only_accelerator(task);
}

/// Dropping the copy acquires what the owners that have gone did, which `use_count` alone would not.
bool is_shared(const std::shared_ptr<FusedBodies>& bodies) {
    return std::shared_ptr{bodies}.use_count() > 2;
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
    const auto [entry, is_new] = slot_by_buffer_.try_emplace(buffer.get(), static_cast<int>(slots_.size()));
    if (is_new) slots_.push_back({buffer});
    return entry->second;
}

GraphNode GraphState::add(Submission& submission) {
    Task& task = submission.finish_record();
    task.geometry = submission.geometry();
    Node node{task, task.kind, task.code, task.geometry, task.shared_body, task.name};
    node.reductions = task.reductions;
    node.named = node.predecessors = named_;
    node.device = fusing_device(task);
    if (node.device.value_or(cpu_device) != cpu_device) choose_workgroup(node.geometry, node.code->portable_body);
    for (TaskAccess access : task.accesses) {
        access.ordered_elements = ordered_elements(task, access);
        const int slot = slot_of(std::exchange(access.buffer, nullptr));
        slots_[slot].is_written |= access.mode != AccessMode::read;
        node.accesses.push_back({slot, std::move(access)});
    }
    return append(std::move(node));
}

void GraphState::add_clearing(const std::shared_ptr<BufferState>& list) {
    if (list->engine != engine_) throw UsageError("the list belongs to another runtime than the graph");
    TaskAccess access{nullptr, AccessMode::overwrite, whole};
    access.ordered_elements = all_elements;
    append({.name = "clear", .accesses = {{slot_of(list), access}}});
}

GraphNode GraphState::append(Node node) {
    GraphNode handle;
    handle.graph_ = this;
    handle.index_ = static_cast<int>(nodes_.size());
    std::vector<int>& before = node.predecessors;
    for (const auto& [slot, access] : node.accesses) {
        slots_[slot].users.update(access.ordered_elements, [&, mode = access.mode](Range, Slot::Users& users) {
            before.push_back(users.writer);
            if (mode == AccessMode::read) return users.readers.push_back(handle.index_);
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
            if (is_shared(part.bodies)) part.bodies = std::make_shared<FusedBodies>(*part.bodies);
            part.bodies->bodies[index - part.nodes.first] = body;
            ++part.bodies->versions[index - part.nodes.first];
        }
    }
    nodes_[index].body = std::move(body);
}

void GraphState::swap_buffers(const std::shared_ptr<BufferState>& one, const std::shared_ptr<BufferState>& other) {
    if (one->engine != engine_ || other->engine != engine_)
        throw UsageError("a buffer belongs to another runtime than the graph");
    if (!std::ranges::equal(one->shape.extents, other->shape.extents) ||
        one->shape.dimensions != other->shape.dimensions || one->storage.placement != other->storage.placement) {
        throw UsageError("buffers can change places in a graph only if they have the same shape and placement");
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
