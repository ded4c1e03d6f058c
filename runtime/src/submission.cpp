#include <tandem/engine/engine.hpp>
#include <tandem/queues/prefetch.hpp>
#include <tandem/runtime/buffer.hpp>
#include <tandem/runtime/submission.hpp>

#include "new_task.hpp"

#include <string>

namespace tandem::detail {
namespace {

/// Why `task` cannot have one more access like this, or null.
const char* objection_to(const BufferState& buffer, AccessMode mode, const FootprintRule& footprint, const Task& task,
                         Engine& engine, bool may_clash) {
    if (&buffer.memory != &engine.memory) return "it belongs to another runtime";
    if (mode != AccessMode::read && footprint.has_halo()) return "a halo can only be read";
    if (mode == AccessMode::reduce && buffer.layout.has_gaps()) return "a reduction needs a buffer without gaps";
    if (task.accesses.size() + 1 >= most_accesses) return "a task can have fewer than 2^24 accesses";
    if (footprint.follows_chunk() && options_of(task).items_per_element > 0)
        return "a task that drains a list has no grid for a footprint to follow";
    if (!may_clash) return nullptr;
    for (const TaskAccess& other : task.accesses) {
        if (other.history != &buffer) continue;
        if (mode == AccessMode::reduce || other.mode == AccessMode::reduce)
            return "a task cannot use a buffer that it reduces into in any other way";
        if (mode == AccessMode::append || other.mode == AccessMode::append)
            return "a task cannot use a list that it appends to in any other way";
    }
    return nullptr;
}

[[noreturn]] void refuse_next_access(const Task& task, const std::string& objection) {
    const std::size_t hidden = options_of(task).items_per_element > 0 && task.accesses.size() >= 2 ? 2 : 0;
    throw UsageError("access " + std::to_string(task.accesses.size() + 1 - hidden) + " of " + task.description() +
                     " is refused: " + objection);
}

}  // namespace

Submission::Submission(const std::shared_ptr<Engine>& engine, TaskQueue* queue, PacketType type, std::size_t accesses)
    : packet_{.type = type, .grid = {1, 1, 1}},
      engine_(engine),
      queue_(queue),
      task_(&create_task(*engine, type, accesses)) {}

Submission::Submission(const std::shared_ptr<Engine>& engine, TaskRecorder& graph, PacketType type)
    : Submission(engine, nullptr, type) {
    graph_ = &graph;
}

Submission::~Submission() {
    if (task_ == nullptr) return;
    TaskGraph::discard(*task_);
    task_->release();
}

void* Submission::body_memory(const KernelCode& code, std::size_t bytes, std::size_t alignment, bool has_destructor) {
    if (has_destructor) destructor_room_ = task_->arena.allocate_array<TaskArena::Destructor>(1);
    void* const body = task_->arena.allocate(bytes, alignment);
    task_->set_body(code, body);
    return body;
}

void Submission::body_constructed(void* body, void (*destroy)(void*)) {
    task_->arena.enlist(static_cast<TaskArena::Destructor*>(destructor_room_), body, destroy);
}

void Submission::share_body(const KernelCode& code, std::shared_ptr<void> body) {
    task_->set_body(code, body.get());
    graph_->set_next_body(std::move(body));
}

KernelOptions& Submission::open_options() {
    if (options_ == nullptr) options_ = &task_->arena.make<KernelOptions>();
    if (task_->is<Kernel>()) KernelSpec::of(*task_).options = options_;
    return *options_;
}

void Submission::set_work_list(const BufferHandle& list, int workgroup_size, Index scratch_bytes,
                               Index most_per_element) {
    if (most_per_element < 0) throw UsageError("at_most cannot be negative");
    if (workgroup_size < 1) throw UsageError("a workgroup needs 1 item or more");
    const bool takes_group = task_->code()->portable_body == Body::group;
    BufferState& state = *list.state();
    set_grid(takes_group ? Grid{0}.workgroup(workgroup_size).scratch(scratch_bytes).geometry() : Geometry{}, &state);
    open_options().items_per_element = takes_group ? workgroup_size : 1;
    add(state, AccessMode::read, {});
    ++parameters_;
    auto& next_round = task_->arena.make<std::unique_ptr<BufferState>>(
        std::make_unique<BufferState>(state.memory, Layout{}, state.element_bytes, state.storage.placement, true));
    add(*next_round, AccessMode::append, {.most_per_item = most_per_element});
    ++parameters_;
}

void Submission::set_single_call() {
    set_grid({Shape{1}}, nullptr);
    is_single_call_ = true;
}

void Submission::set_grid(const Geometry& geometry, GridSource* source) {
    geometry.validate();
    packet_.set_geometry(geometry);
    KernelSpec::of(*task_).set_geometry(geometry);
    grid_source_ = source;
    if (geometry.slicing == Slicing{}) return;
    if (source != nullptr && geometry.slicing.origin[0] != 0) throw UsageError("a grid over a list starts from 0");
    open_options().slicing = geometry.slicing;
}

void Submission::add_access(const BufferHandle& buffer, AccessMode mode, const Footprint& footprint,
                            Index most_per_item) {
    add_view(*buffer.state(), mode, footprint, most_per_item);
    ++parameters_;
}

void Submission::add_accesses(const std::vector<ListedAccess>& accesses) {
    task_->accesses.reserve(task_->arena, task_->accesses.size() + accesses.size());
    for (const auto& [buffer, mode, footprint] : accesses) add_view(*buffer, mode, footprint, 0);
    ++parameters_;
}

void Submission::add_reduction(const BufferHandle& buffer, const Reduction& reduction, const Footprint& footprint) {
    add(*buffer.state(), AccessMode::reduce, {.footprint = footprint.rule(), .reduction = &reduction});
    ++parameters_;
}

void Submission::add_view(BufferState& buffer, AccessMode mode, const Footprint& footprint, Index most_per_item) {
    // Without a grid there are no items for a footprint to follow.
    const bool is_whole =
        (task_->is<HostTask>() || is_single_call_) && footprint.rule().kind() != FootprintKind::region;
    // Its promise was for the elements that the function names, and not for all.
    if (is_whole && mode == AccessMode::overwrite && footprint.rule().kind() == FootprintKind::function)
        mode = AccessMode::write;
    add(buffer, mode, {is_whole ? FootprintRule{} : footprint.rule(), most_per_item});
}

void Submission::add(BufferState& buffer, AccessMode mode, const AccessDetail& detail) {
    prefetch_for_writing(&buffer.lock);
    const FootprintRule& rule = detail.footprint;
    has_sole_access_ |= mode == AccessMode::reduce || mode == AccessMode::append;
    if (const char* objection = objection_to(buffer, mode, rule, *task_, *engine_, has_sole_access_))
        refuse_next_access(*task_, objection);
    Region elements = buffer.is_list ? History::everything : buffer.layout.all();
    if (!buffer.is_list && (rule.kind() != FootprintKind::whole || rule.is_periodic())) {
        const Chunk all = task_->is<Kernel>() ? KernelSpec::of(*task_).geometry().all() : Chunk{1, {0, 1}};
        if (const std::string misfit = rule.misfit(all, buffer.layout); !misfit.empty())
            refuse_next_access(*task_, misfit);
        elements = ordered_elements(buffer, rule, all, grid_source_ != nullptr);
    }
    if (const char* objection = mode != AccessMode::read ? buffer.objection_to_writing() : nullptr)
        refuse_next_access(*task_, objection);
    detail::add_access(*task_, buffer, mode, elements, detail, parameters_);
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
    packet_.barrier = true;
}

void Submission::set_completion(Signal& signal) {
    refuse_in_graph("decrement a signal");
    auto& link = task_->arena.make<std::shared_ptr<SignalLink>>(signal.link());
    task_->open_options().completion = &link;
    packet_.completion = link.get();
}

void Submission::set_reproducible() {
    engine_->await_devices();
    open_options().is_reproducible = true;
}

void Submission::add_dependency(const Event& event) {
    refuse_in_graph("start after an event");
    const TaskHandle& handle = event.handle();
    const bool is_or = packet_.type == PacketType::barrier_or;
    if (!handle) {
        if (is_or) add_dependency(Signal{0});
    } else if (is_or || &handle.engine() != engine_.get()) {
        await_in_gate(*task_, packet_.type, handle);
    } else if (named_count_ < first_named_.size()) {
        first_named_[named_count_++] = &handle.task();
    } else {
        later_named_.push_back(&handle.task());
    }
}

void Submission::follow(const Event& event) {
    followed_ = &event.handle().task();
}

void Submission::add_dependency(const Signal& signal) {
    gate_of(*task_, packet_.type).add(signal);
}

void Submission::set_devices(DeviceSet devices) {
    if (!devices.contains(cpu_device)) engine_->await_devices();
    open_options().devices = devices;
}

void Submission::set_policy(std::shared_ptr<const Policy> policy) {
    open_options().policy = policy ? &task_->arena.make<std::shared_ptr<const Policy>>(std::move(policy)) : nullptr;
}

void Submission::set_work(double work_per_item) {
    constexpr double limit = 1e100;
    work_per_item *= open_options().work_per_item;
    if (!(work_per_item >= 1 / limit && work_per_item <= limit))
        throw UsageError("a work hint must be a number above 0");
    options_->work_per_item = work_per_item;
}

void Submission::set_name(std::string_view name) {
    task_->set_name(name);
}

Task& Submission::finish_record() {
    const KernelCode* code = task_->is<Kernel>() ? task_->code() : nullptr;
    if (code != nullptr && code->native != nullptr && code->cpu[0] == nullptr) engine_->await_devices();
    if (code != nullptr && code->late != nullptr && !engine_->planner.await_code(*task_).empty()) {
        engine_->await_devices();
        if (const std::string lack = engine_->planner.await_code(*task_); !lack.empty()) throw Error(lack);
    }
    if (grid_source_ != nullptr) {
        const AccessMode mode = open_options().items_per_element > 0 ? AccessMode::update : AccessMode::read;
        auto& list = static_cast<BufferState&>(*grid_source_);
        if (const char* objection = objection_to(list, mode, {}, *task_, *engine_, true))
            throw UsageError("the list in the grid of " + task_->description() + " is refused: " + objection);
        detail::add_access(*task_, list, mode, History::everything, {}, parameters_);
        options_->grid_from_list = true;
    }
    if (is_single_call_) {  // Its time is taken to grow with its data.
        Index elements = 1;
        for (const TaskAccess& access : task_->accesses)
            elements +=
                BufferState::of(access).is_list ? 0 : access.history->layout.count(access.history->region_of(access));
        open_options().work_per_item *= static_cast<double>(elements);
    }
    return *task_;
}

Event Submission::commit() {
    boost::container::small_vector<Predecessor, 8> given;
    for (Task* named : std::span{first_named_}.first(named_count_)) given.push_back({named->ref(), Reason::event});
    for (Task* named : later_named_) given.push_back({named->ref(), Reason::event});
    if (followed_ != nullptr) given.push_back({followed_->ref(), Reason::order});
    Task& task = finish_record();
    TaskHandle handle{engine_, std::exchange(task_, nullptr)};
    engine_->submit(task, queue_, packet_, {given.data(), given.size()});
    return Event{std::move(handle)};
}

}  // namespace tandem::detail
