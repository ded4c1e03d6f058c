#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/launch.hpp>
#include <tandem/memory/footprint.hpp>
#include <tandem/memory/placement.hpp>
#include <tandem/queues/packet.hpp>
#include <tandem/runtime/event.hpp>

#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tandem {

class GraphNode;
class Policy;

namespace detail {

class BufferHandle;
class GraphState;
struct BufferState;
struct QueueState;
struct Reduction;
struct TaskAccess;

/// Fills in one packet and its record, and puts them on a queue. If it is not committed, nothing has happened.
class Submission {
public:
    /// Without a queue, `commit` admits the task at once.
    Submission(const std::shared_ptr<Engine>& engine, QueueState* queue, PacketType type);
    /// For a task that `graph` records, and that is never committed.
    Submission(const std::shared_ptr<Engine>& engine, GraphState& graph, PacketType type);
    ~Submission();
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    template <class Body>
    void set_body(const KernelCode& code, Body&& body) {
        using Stored = std::decay_t<Body>;
        new (body_memory(sizeof(Stored), alignof(Stored))) Stored(std::forward<Body>(body));
        void (*destroy)(void*) = [](void* stored) { static_cast<Stored*>(stored)->~Stored(); };
        body_constructed(code, std::is_trivially_destructible_v<Stored> ? nullptr : destroy);
    }

    void share_body(const KernelCode& code, std::shared_ptr<void> body);

    /// Before any access. `source` may be null.
    void set_grid(const Geometry& geometry, GridSource* source);

    /// In place of a grid: the task runs over `list` until that is empty. Its first two accesses are for that.
    void set_work_list(const BufferHandle& list, int workgroup_size, Index scratch_bytes, Index most_per_element);

    /// `most_per_item` bounds an append; 0 means unknown.
    void add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint, Index most_per_item);
    void add_reduction(const BufferHandle& buffer, const Reduction& reduction);
    void add_dependency(const Event& event);
    void add_dependency(const GraphNode& node);
    void add_dependency(const Signal& signal);
    void set_barrier_bit();
    void set_completion(Signal& signal);
    void set_reproducible();
    void set_devices(DeviceSet devices);
    void set_policy(std::shared_ptr<const Policy> policy);
    void set_work(double work_per_item);
    void set_name(std::string_view name);

    Event commit();

    /// The record, for what the members above do not set.
    Task& open_record() {
        packet_.is_errand = false;
        return *task_;
    }
    /// The record as `commit` would submit it.
    Task& finish_record();
    Geometry geometry() const { return packet_.geometry(); }

private:
    TaskAccess& add(const std::shared_ptr<BufferState>& buffer, AccessMode mode, const Footprint& footprint);
    void refuse_in_graph(const char* what) const;
    void* body_memory(std::size_t bytes, std::size_t alignment);
    void body_constructed(const KernelCode& code, void (*destroy)(void*));

    Packet packet_;
    const std::shared_ptr<Engine>& engine_;
    GraphState* graph_ = nullptr;
    Task* task_;
    GridSource* grid_source_ = nullptr;
};

}  // namespace detail
}  // namespace tandem
