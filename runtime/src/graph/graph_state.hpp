#pragma once

#include <tandem/memory/range_map.hpp>
#include <tandem/runtime/graph.hpp>

#include "engine/fusion.hpp"
#include "engine/task.hpp"

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// What stands behind a Graph. recording.cpp fills and changes it, replay.cpp submits it, and dot.cpp draws it.
class GraphState {
public:
    explicit GraphState(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

    Submission begin(PacketType type);
    /// For the task that is being recorded. Throws UsageError for a node of another graph.
    void add_dependency(const GraphNode& node) { named_.push_back(index_of(node)); }
    GraphNode add(Submission& submission);
    void add_clearing(const std::shared_ptr<BufferState>& list);

    void set_body(const GraphNode& node, std::shared_ptr<void> body);
    void swap_buffers(const std::shared_ptr<BufferState>& one, const std::shared_ptr<BufferState>& other);

    /// `engine` is the queue's own pointer to it.
    Event replay(const std::shared_ptr<Engine>& engine, QueueState& queue, std::span<const Event> after);
    std::string to_dot() const;

private:
    /// An access names its buffer by *slot*, so that another can take its place.
    struct SlotAccess {
        int slot;
        /// Without the buffer.
        TaskAccess access;
    };

    struct Node {
        TaskSpecification specification = {};
        TaskKind kind = TaskKind::marker;
        /// Null for a node that clears the list of its one access.
        const KernelCode* code = nullptr;
        Geometry geometry = {};
        std::shared_ptr<void> body = {};
        std::string name = {};
        std::vector<SlotAccess> accesses = {};
        std::vector<Reduction> reductions = {};
        /// The earlier nodes that it names, and all that it must follow.
        std::vector<int> named = {};
        std::vector<int> predecessors = {};
        /// Where it runs, if it can be fused with its neighbours there.
        std::optional<DeviceId> device = {};
        int part = 0;
    };

    /// Nodes that are submitted as one task.
    struct Part {
        Range nodes;
        /// The earlier parts that its nodes name.
        std::vector<int> named = {};
        /// These two are for more than one node. The bodies are copied before a change if a replay has them.
        std::vector<SlotAccess> accesses = {};
        std::shared_ptr<FusedBodies> bodies = {};
        Event last_replay = {};
    };

    struct Slot {
        /// The nodes that the next access to some elements must follow.
        struct Users {
            int writer = -1;
            std::vector<int> readers;

            friend bool operator==(const Users&, const Users&) = default;
        };

        std::shared_ptr<BufferState> buffer;
        RangeMap<Users> users = {};
        bool is_written = false;
    };

    int index_of(const GraphNode& node) const;
    int slot_of(const std::shared_ptr<BufferState>& buffer);
    GraphNode append(Node node);

    /// The nodes that run as one with `first`.
    Range run_from(Index first) const;
    void make_parts();
    void fuse(Part& part);
    /// Throws UsageError if what a replay would use is no longer as the graph needs it.
    void check_buffers() const;
    void fill_accesses(Task& task, const std::vector<SlotAccess>& accesses) const;
    Event submit(Part& part, const std::shared_ptr<Engine>& engine, QueueState& queue, std::span<const Event> after);

    std::shared_ptr<Engine> engine_;
    std::vector<Node> nodes_;
    std::vector<Slot> slots_;
    std::unordered_map<const BufferState*, int> slot_by_buffer_;
    std::vector<int> named_;
    /// They cover the nodes that there were at the last replay.
    std::vector<Part> parts_;
    /// The nodes and accesses whose footprint functions a fused part has asked once and for all.
    std::vector<std::pair<Index, std::size_t>> fused_functions_;
};

}  // namespace tandem::detail
