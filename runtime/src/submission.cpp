#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/submission.hpp>

#include "engine/buffer_state.hpp"
#include "engine/ending.hpp"
#include "engine/gate.hpp"
#include "engine/waiting.hpp"
#include "graph/graph_state.hpp"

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

/// Why `task` cannot have one more access like this, or null.
const char* objection_to(const BufferState& buffer, AccessMode mode, const FootprintRule& footprint, const Task& task) {
    if (buffer.engine.get() != &task.engine) return "it belongs to another runtime";
    if (mode != AccessMode::read && footprint.has_halo()) return "a halo can only be read";
    if (mode == AccessMode::reduce && buffer.shape.size() != 1) return "a reduction needs a buffer of one element";
    if (task.items_per_element > 0 && footprint.follows_chunk())
        return "a task that drains a list has no grid for a footprint to follow";
    for (const TaskAccess& other : task.accesses) {
        if (other.buffer.get() != &buffer) continue;
        if (mode == AccessMode::reduce || other.mode == AccessMode::reduce)
            return "a task cannot use a buffer that it reduces into in any other way";
        if (mode == AccessMode::append || other.mode == AccessMode::append)
            return "a task cannot use a list that it appends to in any other way";
    }
    return nullptr;
}

[[noreturn]] void refuse_next_access(const Task& task, const char* objection) {
    const std::size_t hidden = task.items_per_element > 0 && task.accesses.size() >= 2 ? 2 : 0;
    throw UsageError("access " + std::to_string(task.accesses.size() + 1 - hidden) + " of " + task.description() +
                     " is refused: " + objection);
}

/// Takes the packets out of a full ring. If a barrier holds it, a thread outside any task waits for that barrier.
void make_room(const std::shared_ptr<Engine>& engine, QueueState& queue) {
    TaskHandle barrier;
    {
        const Engine::Lock lock{*engine};
        lock.catch_up(queue);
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

Submission::Submission(const std::shared_ptr<Engine>& engine, QueueState* queue, PacketType type)
    : packet_{.type = type, .is_errand = type == PacketType::host_task && queue != nullptr, .grid = {1, 1, 1}},
      engine_(engine) {
    engine->check_process();
    if (engine->is_shut_down()) throw Error("no task can be submitted: its runtime has ended");
    if (type == PacketType::kernel_dispatch) finish_kernels_at_exit();
    packet_.record = task_ = &engine->tasks().take();
    task_->kind = kind_of(type);
    task_->queue = queue;
}

Submission::Submission(const std::shared_ptr<Engine>& engine, GraphState& graph, PacketType type)
    : Submission(engine, nullptr, type) {
    graph_ = &graph;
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

void Submission::share_body(const KernelCode& code, std::shared_ptr<void> body) {
    Task& task = open_record();
    task.code = &code;
    task.body.refer_to(body.get());
    task.shared_body = std::move(body);
}

void Submission::set_work_list(const BufferHandle& list, int workgroup_size, Index scratch_bytes,
                               Index most_per_element) {
    if (most_per_element < 0) throw UsageError("at_most cannot be negative");
    if (workgroup_size < 1) throw UsageError("a workgroup needs 1 item or more");
    const bool takes_group = task_->code->portable_body == Body::group;
    const BufferState& state = *list.state();
    set_grid(takes_group ? Grid{0}.workgroup(workgroup_size).scratch(scratch_bytes).geometry() : Geometry{},
             list.grid_source());
    task_->items_per_element = takes_group ? workgroup_size : 1;
    add(list.state(), AccessMode::read, whole);
    add(std::make_shared<BufferState>(state.engine, 0, state.element_bytes, state.storage.placement, true),
        AccessMode::append, whole)
        .most_per_item = most_per_element;
}

void Submission::set_grid(const Geometry& geometry, GridSource* source) {
    geometry.validate();
    packet_.set_geometry(geometry);
    grid_source_ = source;
}

void Submission::add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint,
                            Index most_per_item) {
    // A host task has no items for a footprint to follow.
    const bool is_whole = task_->kind == TaskKind::host_task && footprint.rule().kind() != FootprintKind::range;
    // Its promise was for the elements that the function names, and not for all.
    if (is_whole && mode == AccessMode::overwrite && footprint.rule().kind() == FootprintKind::function)
        mode = AccessMode::write;
    add(buffer.state(), mode, is_whole ? whole : footprint).most_per_item = most_per_item;
}

void Submission::add_reduction(const BufferHandle& buffer, const Reduction& reduction) {
    add(buffer.state(), AccessMode::reduce, whole).reduction = static_cast<int>(task_->reductions.size());
    task_->reductions.push_back(reduction);
}

TaskAccess& Submission::add(const std::shared_ptr<BufferState>& buffer, AccessMode mode, const Footprint& footprint) {
    const FootprintRule& rule = footprint.rule();
    const char* objection = objection_to(*buffer, mode, rule, *task_);
    if (objection == nullptr && !buffer->is_list) objection = rule.misfit(packet_.geometry().grid, buffer->shape);
    if (objection == nullptr && mode != AccessMode::read) objection = buffer->objection_to_writing();
    if (objection != nullptr) refuse_next_access(*task_, objection);
    task_->fits_train = true;
    if (buffer->is_list || mode == AccessMode::reduce) open_record();
    return task_->accesses.emplace_back(buffer, mode, footprint);
}

void Submission::refuse_in_graph(const char* what) const {
    if (graph_ != nullptr) throw UsageError(std::string{"a task in a graph cannot "} + what);
}

void Submission::add_dependency(const GraphNode& node) {
    if (graph_ == nullptr) throw UsageError("only a task in a graph can start after a node");
    graph_->add_dependency(node);
}

void Submission::set_barrier_bit() {
    refuse_in_graph("have the barrier bit");
    packet_.is_errand = false;
    packet_.barrier = true;
}

void Submission::set_completion(Signal& signal) {
    refuse_in_graph("decrement a signal");
    packet_.completion = (open_record().completion_link = signal.link()).get();
}

void Submission::set_reproducible() {
    engine_->await_devices();
    open_record().is_reproducible = true;
}

void Submission::add_dependency(const Event& event) {
    refuse_in_graph("start after an event");
    const TaskHandle& handle = event.handle();
    const bool is_or = packet_.type == PacketType::barrier_or;
    if (!handle) {
        if (is_or) add_dependency(Signal{0});
    } else if (is_or || &handle.engine() != engine_.get()) {
        gate_of(open_record(), packet_.type).add(handle.task());
    } else {
        open_record().after.push_back(handle);
    }
}

void Submission::add_dependency(const Signal& signal) {
    gate_of(open_record(), packet_.type).add(signal);
}

void Submission::set_devices(DeviceSet devices) {
    if (!devices.contains(cpu_device)) engine_->await_devices();
    open_record().devices = devices;
}

void Submission::set_policy(std::shared_ptr<const Policy> policy) {
    open_record().policy = std::move(policy);
}

void Submission::set_work(double work_per_item) {
    constexpr double limit = 1e100;
    work_per_item *= task_->work_per_item;
    if (!(work_per_item >= 1 / limit && work_per_item <= limit))
        throw UsageError("a work hint must be a number above 0");
    open_record().work_per_item = work_per_item;
}

void Submission::set_name(std::string_view name) {
    open_record().name = name;
}

Task& Submission::finish_record() {
    const KernelCode* code = task_->code;
    if (code != nullptr && code->native != nullptr && code->cpu[0] == nullptr) engine_->await_devices();
    if (grid_source_ != nullptr) {
        const AccessMode mode = task_->items_per_element > 0 ? AccessMode::update : AccessMode::read;
        auto& list = static_cast<BufferState&>(*grid_source_);
        if (const char* objection = objection_to(list, mode, whole.rule(), *task_)) {
            throw UsageError("the list in the grid of " + task_->description() + " is refused: " + objection);
        }
        task_->accesses.emplace_back(list.shared_from_this(), mode, whole);
        task_->grid_from_list = true;
    }
    return *task_;
}

Event Submission::commit() {
    QueueState* queue = finish_record().queue;
    task_->fits_train &= packet_.is_errand;
    packet_.is_errand &= !task_->fits_train;
    std::optional<std::uint64_t> index;
    while (queue != nullptr && !(index = queue->ring->try_reserve())) make_room(engine_, *queue);

    // One reference for the engine, one for the event. Relaxed: nobody else knows the record yet.
    task_->references.store(2, std::memory_order_relaxed);
    if (index) {
        task_->ring_index = *index;
        if (packet_.is_errand) task_->errand.store(Errand::waiting, std::memory_order_relaxed);
        packet_.sequence = engine_->stamp(packet_);
        queue->ring->publish(*index, packet_);
    } else {
        const Engine::Lock lock{*engine_};
        lock.catch_up();
        lock.admit(*task_, packet_);
    }
    return Event{TaskHandle{engine_, std::exchange(task_, nullptr)}};
}

}  // namespace tandem::detail
