#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/launch.hpp>
#include <tandem/memory/footprint.hpp>
#include <tandem/memory/placement.hpp>
#include <tandem/queues/packet.hpp>
#include <tandem/queues/signal.hpp>
#include <tandem/runtime/event.hpp>

#include <array>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {

class GraphNode;
class Policy;

namespace detail {

class BufferHandle;
struct BufferState;
class TaskQueue;
struct AccessDetail;
struct KernelOptions;
struct Reduction;

struct ListedAccess {
    std::shared_ptr<BufferState> buffer;
    AccessMode mode;
    Footprint footprint;
};

/// What records tasks in place of a queue. It is told of the task that is being recorded.
class TaskRecorder {
public:
    virtual void set_next_body(std::shared_ptr<void> body) = 0;
    /// Throws UsageError for a node of another graph.
    virtual void add_dependency(const GraphNode& node) = 0;

protected:
    ~TaskRecorder() = default;
};

/// Fills in one packet and its record, and puts them on a queue. If it is not committed, nothing has happened.
class Submission {
public:
    /// `queue` may be null. It makes room for so many `accesses` at once.
    Submission(const std::shared_ptr<Engine>& engine, TaskQueue* queue, PacketType type, std::size_t accesses = 0);
    /// For a task that `graph` records, and that is never committed.
    Submission(const std::shared_ptr<Engine>& engine, TaskRecorder& graph, PacketType type);
    ~Submission();
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    template <class Body>
    void set_body(const KernelCode& code, Body&& body) {
        using Stored = std::decay_t<Body>;
        constexpr bool has_destructor = !std::is_trivially_destructible_v<Stored>;
        void* const memory = body_memory(code, sizeof(Stored), alignof(Stored), has_destructor);
        new (memory) Stored(std::forward<Body>(body));
        if constexpr (has_destructor)
            body_constructed(memory, [](void* stored) { static_cast<Stored*>(stored)->~Stored(); });
    }

    /// For a task in a graph.
    void share_body(const KernelCode& code, std::shared_ptr<void> body);

    /// Before any access. `source` may be null.
    void set_grid(const Geometry& geometry, GridSource* source);

    /// In place of a grid, for a library task.
    void set_single_call();
    /// In place of a grid: the task runs over `list` until that is empty. Its first two accesses are for that.
    void set_work_list(const BufferHandle& list, int workgroup_size, Index scratch_bytes, Index most_per_element);

    /// `most_per_item` bounds an append; 0 means unknown.
    void add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint, Index most_per_item);
    void add_reduction(const BufferHandle& buffer, const Reduction& reduction, const Footprint& footprint);
    /// They are one parameter.
    void add_accesses(const std::vector<ListedAccess>& accesses);
    /// The event must live until `commit`.
    void add_dependency(const Event& event);
    /// Start after the event, of this runtime, whether it fails or not.
    void follow(const Event& event);
    void add_dependency(const GraphNode& node);
    void add_dependency(const Signal& signal);
    void set_barrier_bit();
    void set_completion(Signal& signal);
    void set_reproducible();
    void set_devices(DeviceSet devices);
    void set_policy(std::shared_ptr<const Policy> policy);
    void set_work(double work_per_item);
    void set_name(std::string_view name);

    Engine& engine() const { return *engine_; }

    Event commit();

    /// The record as `commit` would submit it.
    Task& finish_record();

private:
    void add_view(BufferState& buffer, AccessMode mode, const Footprint& footprint, Index most_per_item);
    void add(BufferState& buffer, AccessMode mode, const AccessDetail& detail);
    KernelOptions& open_options();
    void refuse_in_graph(const char* what) const;
    void* body_memory(const KernelCode& code, std::size_t bytes, std::size_t alignment, bool has_destructor);
    void body_constructed(void* body, void (*destroy)(void*));

    Packet packet_;
    const std::shared_ptr<Engine>& engine_;
    TaskRecorder* graph_ = nullptr;
    TaskQueue* queue_;
    Task* task_ = nullptr;
    void* destructor_room_ = nullptr;
    KernelOptions* options_ = nullptr;
    /// The tasks of this runtime that it starts after. The first few need no allocation.
    std::array<Task*, 4> first_named_{};
    std::size_t named_count_ = 0;
    std::vector<Task*> later_named_;
    Task* followed_ = nullptr;
    GridSource* grid_source_ = nullptr;
    int parameters_ = 0;
    bool is_single_call_ = false;
    /// It has an access that allows no other to the same buffer.
    bool has_sole_access_ = false;
};

}  // namespace detail
}  // namespace tandem
