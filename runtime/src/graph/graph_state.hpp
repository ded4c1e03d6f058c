#pragma once

#include <tandem/engine/fusion.hpp>
#include <tandem/runtime/graph.hpp>

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// What stands behind a Graph. recording.cpp fills and changes it, parts.cpp compiles it, replay.cpp submits it, and
/// dot.cpp draws it.
class GraphState final : public TaskRecorder {
public:
    explicit GraphState(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

    Submission begin(PacketType type);
    void set_next_body(std::shared_ptr<void> body) override { next_body_ = std::move(body); }
    void add_dependency(const GraphNode& node) override { named_.push_back(index_of(node)); }
    GraphNode add(Submission& submission);
    void add_clearing(const std::shared_ptr<BufferState>& list);

    void set_body(const GraphNode& node, std::shared_ptr<void> body);
    void swap_buffers(const std::shared_ptr<BufferState>& one, const std::shared_ptr<BufferState>& other);

    /// `engine` is the queue's own pointer to it.
    Event replay(const std::shared_ptr<Engine>& engine, TaskQueue& queue, std::span<const Event> after);
    std::string to_dot() const;

private:
    /// An access names its buffer by *slot*, so that another can take its place.
    struct SlotAccess {
        int slot;
        AccessMode mode;
        Region elements;
        FootprintRule footprint = {};
        Index most_per_item = 0;
        std::shared_ptr<Reduction> reduction = {};
        int parameter = 0;
    };

    /// All that a task is made from, apart from its body and its edges.
    struct Template {
        PacketType type = PacketType::invalid;
        /// Null for a node that clears the list of its one access.
        const KernelCode* code = nullptr;
        Geometry geometry = {};
        std::optional<KernelOptions> options = {};
        std::shared_ptr<const Policy> policy = {};
        std::string name = {};
        std::vector<SlotAccess> accesses = {};
    };

    struct Node {
        Template task;
        /// The earlier nodes that it names, and all that it must follow.
        std::vector<int> named = {};
        std::vector<int> predecessors = {};
        /// The accelerator that it runs on, if it can be fused with its neighbours there.
        std::optional<DeviceId> device = {};
        int part = 0;
    };

    /// Nodes that are submitted as one task.
    struct Part {
        Range nodes;
        /// The earlier parts that its nodes name, and the last part that names it, or -1.
        std::vector<int> named = {};
        int last_namer = -1;
        /// These two are for more than one node. The bodies are copied before a change if a replay has them.
        std::unique_ptr<Template> fused = {};
        std::shared_ptr<FusedBodies> bodies = {};
        /// If it begins a run of host tasks, the number of the part behind that. Else 0.
        std::size_t host_run_end = 0;
        TaskRef last_replay = {};
    };

    struct Slot {
        /// The nodes that the next access to some elements must follow.
        struct Users {
            int writer = -1;
            std::vector<int> readers;

            friend bool operator==(const Users&, const Users&) = default;
        };

        std::shared_ptr<BufferState> buffer;
        RegionMap<Users> users{buffer->layout};
        bool is_written = false;
    };

    /// By node.
    using Bodies = std::vector<std::shared_ptr<void>>;

    class Replay;

    int index_of(const GraphNode& node) const;
    int slot_of(const std::shared_ptr<BufferState>& buffer);
    GraphNode append(Node node, std::shared_ptr<void> body);

    /// The nodes that run as one with `first`.
    Range run_from(Index first) const;
    void make_parts();
    void fuse(Part& part);
    /// Throws UsageError if what a replay would use is no longer as the graph needs it.
    void check_buffers() const;

    std::shared_ptr<Engine> engine_;
    std::vector<Node> nodes_;
    /// They are copied before a change if a replay has them.
    std::shared_ptr<Bodies> bodies_ = std::make_shared<Bodies>();
    std::vector<Slot> slots_;
    std::unordered_map<const BufferState*, int> slot_by_buffer_;
    std::shared_ptr<void> next_body_;
    std::vector<int> named_;
    /// They cover the nodes that there were at the last replay.
    std::vector<Part> parts_;
    /// It ends after all host tasks of the earlier replays. None if the last could not be submitted in full.
    std::optional<TaskRef> last_replay_ = TaskRef{};
    /// The nodes and accesses whose footprint functions a fused part has asked once and for all.
    std::vector<std::pair<Index, std::size_t>> fused_functions_;
};

}  // namespace tandem::detail
