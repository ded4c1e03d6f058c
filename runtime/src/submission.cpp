#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/submission.hpp>

#include "engine/buffer_state.hpp"
#include "engine/gate.hpp"
#include "engine/waiting.hpp"

#include <string>

namespace tandem::detail {
namespace {

TaskKind kind_of(PacketType type) {
    if (type == PacketType::kernel_dispatch) return TaskKind::kernel;
    return type == PacketType::host_task ? TaskKind::host_task : TaskKind::barrier;
}

Gate& gate_of(Task& task, PacketType type) {
    const Gate::Opens opens = type == PacketType::barrier_or ? Gate::Opens::on_any : Gate::Opens::on_all;
    if (!task.gate) task.gate = std::make_shared<Gate>(opens, task, task.engine.mailbox());
    return *task.gate;
}

/// Why `access` cannot be added to `task`, or null.
const char* objection_to(const TaskAccess& access, const Task& task) {
    if (access.buffer->engine.get() != &task.engine) return "it belongs to another runtime";
    if (access.mode != AccessMode::read && access.footprint.has_halo()) return "a halo can only be read";
    for (const TaskAccess& other : task.accesses) {
        const bool either_appends = access.mode == AccessMode::append || other.mode == AccessMode::append;
        if (other.buffer == access.buffer && either_appends)
            return "a task cannot use a list that it appends to in any other way";
    }
    return nullptr;
}

/// Takes the packets out of a full ring. If a barrier holds it, a thread outside any task waits for that barrier.
void make_room(const std::shared_ptr<Engine>& engine, QueueState& queue) {
    TaskHandle barrier;
    {
        const Engine::Lock lock{*engine};
        lock.catch_up();
        if (queue.holds.empty() || queue.ring->write_index() < queue.ring->read_index() + queue.ring->capacity())
            return;
        // The barrier may be waiting for the very task that is submitting.
        if (CpuDevice::current_frame() != nullptr) return Intake::drop_holds(queue);
        TaskPool::retain(*queue.holds.front().barrier);
        barrier = {engine, queue.holds.front().barrier};
    }
    try {
        await(barrier.task());
    } catch (const Deadlock&) {
        const Engine::Lock lock{*engine};
        Intake::drop_holds(queue);
    }
}

}  // namespace

Submission::Submission(const std::shared_ptr<Engine>& engine, QueueState& queue, PacketType type)
    : packet_{.type = type, .grid = {1, 1, 1}}, engine_(engine), queue_(queue) {
    if (engine->is_shut_down()) throw Error("this queue's runtime has ended");
    packet_.record = task_ = &engine->tasks().take();
    task_->kind = kind_of(type);
    task_->queue = &queue;
}

Submission::~Submission() {
    if (task_ == nullptr) return;
    task_->drop_inputs();
    engine_->tasks().release(*task_);
}

void* Submission::body_memory(std::size_t bytes, std::size_t alignment) {
    return task_->body.allocate(bytes, alignment);
}

void Submission::body_constructed(const KernelCode& code, void (*destroy)(void*)) {
    task_->code = &code;
    task_->body.set_destructor(destroy);
}

void Submission::set_grid(const Geometry& geometry, GridSource* source) {
    geometry.validate();
    packet_.set_geometry(geometry);
    grid_source_ = source;
}

void Submission::add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint,
                            Index most_per_item) {
    // A host task has no items for a footprint to follow.
    const bool is_whole = task_->kind == TaskKind::host_task && footprint.kind() != Footprint::Kind::range;
    TaskAccess access{buffer.state(), mode, is_whole ? whole : footprint, most_per_item};
    const char* objection = objection_to(access, *task_);
    if (objection == nullptr && !access.buffer->is_list) {
        objection = access.footprint.misfit(packet_.geometry().grid, access.buffer->shape);
    }
    if (objection != nullptr) {
        throw UsageError("access " + std::to_string(task_->accesses.size() + 1) + " of " + task_->description() +
                         " is refused: " + objection);
    }
    task_->accesses.push_back(std::move(access));
}

void Submission::add_dependency(const Event& event) {
    const TaskHandle& handle = event.handle();
    const bool is_or = packet_.type == PacketType::barrier_or;
    if (!handle) {
        if (is_or) add_dependency(Signal{0});
    } else if (is_or || &handle.engine() != engine_.get()) {
        gate_of(*task_, packet_.type).add(handle.task());
    } else {
        task_->after.push_back(handle);
    }
}

void Submission::add_dependency(const Signal& signal) {
    gate_of(*task_, packet_.type).add(signal);
}

void Submission::set_devices(DeviceSet devices) {
    if (!devices.contains(cpu_device)) engine_->await_devices();
    task_->devices = devices;
}

void Submission::set_policy(std::shared_ptr<const Policy> policy) {
    task_->policy = std::move(policy);
}

void Submission::set_work(double work_per_item) {
    constexpr double limit = 1e100;
    if (!(work_per_item >= 1 / limit && work_per_item <= limit))
        throw UsageError("a work hint must be a number above 0");
    task_->work_per_item = work_per_item;
}

void Submission::set_name(std::string_view name) {
    task_->name = name;
}

Event Submission::commit() {
    if (grid_source_ != nullptr) {
        TaskAccess length{static_cast<BufferState*>(grid_source_)->shared_from_this(), AccessMode::read, whole};
        if (const char* objection = objection_to(length, *task_)) {
            throw UsageError("the list in the grid of " + task_->description() + " is refused: " + objection);
        }
        task_->accesses.push_back(std::move(length));
        task_->grid_from_list = true;
    }
    std::optional<std::uint64_t> index;
    while (!(index = queue_.ring->try_reserve())) make_room(engine_, queue_);

    // One reference for the engine, one for the event. Nobody else knows the record yet.
    task_->references.store(2, std::memory_order_relaxed);
    packet_.sequence = engine_->stamp();
    queue_.ring->publish(*index, packet_);
    return Event{TaskHandle{engine_, std::exchange(task_, nullptr)}};
}

}  // namespace tandem::detail
