#include "engine/buffer_state.hpp"
#include "engine/engine.hpp"
#include "graph/graph_state.hpp"
#include "graph/host_fusion.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

/// The engine launches its steps, so it needs no entry.
constexpr KernelCode fused_kernels{.name = "graph"};

/// The mode of a fused task for a buffer whose first access is this one.
AccessMode first_mode(const TaskAccess& access, const Shape& grid, const Shape& shape) {
    if (access.reads_values()) return access.mode;
    return access.fetches_values() || !access.footprint.is_dense(grid, shape) ? AccessMode::write
                                                                              : AccessMode::overwrite;
}

}  // namespace

Range GraphState::run_from(Index first) const {
    // Nodes that are added after a replay start a new part, so that the earlier parts keep their state.
    if (!parts_.empty() && first < parts_.back().nodes.last) return parts_[nodes_[first].part].nodes;
    const std::optional<DeviceId> device = nodes_[first].device;
    Index last = first + 1;
    while (device && last < std::ssize(nodes_) && nodes_[last].device == device) ++last;
    return {first, last};
}

void GraphState::make_parts() {
    for (Index first = parts_.empty() ? 0 : parts_.back().nodes.last; first < std::ssize(nodes_);
         first = parts_.back().nodes.last) {
        Part part{run_from(first)};
        for (Index index = first; index < part.nodes.last; ++index) {
            nodes_[index].part = static_cast<int>(parts_.size());
            for (const int named : nodes_[index].named) {
                if (named < first) part.named.push_back(nodes_[named].part);
            }
        }
        std::ranges::sort(part.named);
        part.named.erase(std::ranges::unique(part.named).begin(), part.named.end());
        if (part.nodes.size() > 1) fuse(part);
        parts_.push_back(std::move(part));
    }
}

void GraphState::fuse(Part& part) {
    Fusion fusion;
    fusion.device = nodes_[part.nodes.first].device.value_or(cpu_device);
    part.bodies = std::make_shared<FusedBodies>();
    part.bodies->versions.resize(part.nodes.size());
    std::unordered_map<int, int> positions;
    std::size_t parameters = 0;
    for (Index index = part.nodes.first; index < part.nodes.last; ++index) {
        const Node& node = nodes_[index];
        Fusion::Step& step =
            fusion.steps.emplace_back(Fusion::Step{node.code, node.geometry, {}, node.reductions, parameters});
        parameters += node.accesses.size();
        for (const auto& [slot, access] : node.accesses) {
            const Shape& shape = slots_[slot].buffer->shape;
            const Range elements = access.ordered_elements;
            const auto [entry, is_first] = positions.try_emplace(slot, static_cast<int>(part.accesses.size()));
            if (is_first) {
                const bool is_alone = std::ranges::count(node.accesses, slot, &SlotAccess::slot) == 1;
                const AccessMode mode = is_alone ? first_mode(access, node.geometry.grid, shape) : AccessMode::read;
                part.accesses.push_back({slot, {nullptr, mode, elements}});
                part.accesses.back().access.ordered_elements = elements;
            }
            // Nothing depends on the old values as long as all stays within what the first access wrote.
            TaskAccess& all = part.accesses[entry->second].access;
            const bool reads_old = all.reads_values() || !all.ordered_elements.contains(elements);
            if (reads_old && (all.mode != AccessMode::read || access.mode != AccessMode::read))
                all.mode = AccessMode::update;
            all.ordered_elements = all.ordered_elements.hull(elements);
            all.footprint = FootprintRule{all.ordered_elements};
            if (access.footprint.kind() == FootprintKind::function)
                fused_functions_.emplace_back(index, step.parameters.size());
            step.parameters.push_back({entry->second, elements, indexing_shape(node.geometry.grid, shape),
                                       access.reduction, access.footprint});
        }
        std::vector<int>& predecessors = fusion.recording.predecessors.emplace_back();
        for (const int other : node.predecessors) {
            if (other >= part.nodes.first) predecessors.push_back(static_cast<int>(other - part.nodes.first));
        }
        part.bodies->bodies.push_back(node.body);
    }
    part.bodies->fusion =
        fusion.device == cpu_device ? make_host_fusion(std::move(fusion)) : std::make_shared<Fusion>(std::move(fusion));
}

void GraphState::fill_accesses(Task& task, const std::vector<SlotAccess>& accesses) const {
    for (const auto& [slot, access] : accesses) task.accesses.emplace_back(access).buffer = slots_[slot].buffer;
}

Event GraphState::submit(Part& part, const std::shared_ptr<Engine>& engine, QueueState& queue,
                         std::span<const Event> after) {
    const Node& node = nodes_[part.nodes.first];
    if (node.code == nullptr) {
        slots_[node.accesses.front().slot].buffer->clear_list();
        return {};
    }
    const bool is_on_host = node.kind == TaskKind::host_task;
    Submission submission{engine, &queue, is_on_host ? PacketType::host_task : PacketType::kernel_dispatch};
    Task& task = submission.open_record();
    if (part.bodies) {
        submission.share_body(is_on_host ? fused_host_tasks : fused_kernels, part.bodies);
        task.fused_on = part.bodies->fusion->device;
        fill_accesses(task, part.accesses);
    } else {
        static_cast<TaskSpecification&>(task) = node.specification;
        submission.share_body(*node.code, node.body);
        submission.set_grid(node.geometry, nullptr);
        task.name = node.name;
        task.reductions = node.reductions;
        fill_accesses(task, node.accesses);
    }
    for (const Event& event : after) submission.add_dependency(event);
    for (const int named : part.named) submission.add_dependency(parts_[named].last_replay);
    if (is_on_host) task.follows = part.last_replay.handle();
    return submission.commit();
}

void GraphState::check_buffers() const {
    for (const Slot& slot : slots_) {
        if (slot.is_written) slot.buffer->check_writable();
    }
    for (const auto& [index, position] : fused_functions_) {
        const Node& node = nodes_[index];
        const auto& [slot, access] = node.accesses[position];
        const Shape& grid = node.geometry.grid;
        if (access.footprint.of({grid, {0, grid.slices()}}, slots_[slot].buffer->shape) != access.ordered_elements) {
            throw UsageError("the footprint function of access " + std::to_string(position + 1) + " of kernel " +
                             std::string{node.code->name} + " gives other elements than when it was recorded");
        }
    }
}

Event GraphState::replay(const std::shared_ptr<Engine>& engine, QueueState& queue, std::span<const Event> after) {
    if (engine.get() != engine_.get()) throw UsageError("the graph belongs to another runtime than the queue");
    make_parts();
    check_buffers();
    for (Part& part : parts_) part.last_replay = submit(part, engine, queue, after);
    if (parts_.size() == 1) return parts_.front().last_replay;

    Submission marker{engine, &queue, PacketType::barrier_and};
    marker.open_record().kind = TaskKind::marker;
    for (const Part& part : parts_) marker.add_dependency(part.last_replay);
    return marker.commit();
}

}  // namespace tandem::detail
