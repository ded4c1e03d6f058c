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

class Policy;

namespace detail {

class BufferHandle;
struct QueueState;

/// Fills in one packet and its record, and puts them on a queue. If it is not committed, nothing has happened.
class Submission {
public:
    Submission(const std::shared_ptr<Engine>& engine, QueueState& queue, PacketType type);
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

    /// Before any access. `source` may be null.
    void set_grid(const Geometry& geometry, GridSource* source);

    /// `most_per_item` bounds an append; 0 means unknown.
    void add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint, Index most_per_item);
    void add_dependency(const Event& event);
    void add_dependency(const Signal& signal);
    void set_barrier_bit() { packet_.barrier = true; }
    void set_completion(Signal& signal) { packet_.completion = &signal; }
    void set_devices(DeviceSet devices);
    void set_policy(std::shared_ptr<const Policy> policy);
    void set_work(double work_per_item);
    void set_name(std::string_view name);

    Event commit();

private:
    void* body_memory(std::size_t bytes, std::size_t alignment);
    void body_constructed(const KernelCode& code, void (*destroy)(void*));

    Packet packet_;
    const std::shared_ptr<Engine>& engine_;
    QueueState& queue_;
    Task* task_;
    GridSource* grid_source_ = nullptr;
};

}  // namespace detail
}  // namespace tandem
