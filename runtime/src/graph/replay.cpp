#include <tandem/tasks/waiting.hpp>

#include "graph/graph_state.hpp"
#include "new_task.hpp"

#include <utility>

namespace tandem::detail {

namespace {

/// Enough to keep all threads busy while the next is linked.
constexpr std::size_t longest_stretch = 4096;

}  // namespace

/// Submits the parts of a graph once.
///
/// Host tasks that were recorded in a row go in *stretches*. Each starts behind a marker, its *opening*, which is held
/// until all of the stretch is linked, since threads that work on the same records would slow that down. So they need
/// no packets: that of the replay's own marker stands for them. The first opening follows the last replay of the row,
/// whose tasks may share more than their accesses say.
class GraphState::Replay {
public:
    Replay(GraphState& graph, TaskQueue& queue, std::span<const Event> after)
        : graph_(graph), engine_(*graph.engine_), queue_(queue), after_(after), tasks_(graph.parts_.size()) {}

    /// The task that stands for all, if there is any.
    TaskPin run() {
        const bool is_one_kernel = tasks_.size() == 1 && graph_.parts_.front().host_run_end == 0;
        const std::uint32_t first_position = is_one_kernel ? 0 : queue_.end_position();
        for (std::size_t number = 0; number < tasks_.size();) {
            const std::size_t end = graph_.parts_[number].host_run_end;
            end == 0 ? submit(number++) : submit_host_run(std::exchange(number, end), end);
        }
        TaskPin all = is_one_kernel ? std::move(tasks_.front()) : submit_marker(first_position);
        if (all) graph_.last_replay_ = all->ref();
        if (overdue_.task != nullptr) slow_down(engine_.graph, queue_, overdue_);
        return all;
    }

private:
    void submit_host_run(std::size_t first, std::size_t end) {
        given_.clear();
        for (const Part& part :
             std::span{graph_.parts_}.subspan(first, last_ && last_->is_finished() ? 0 : end - first)) {
            const bool is_followed = last_ && part.last_namer >= 0 && std::cmp_less(part.last_namer, end);
            if (!is_followed) given_.push_back({part.last_replay, Reason::order});
        }
        for (; first < end; first += longest_stretch) {
            submit_stretch({static_cast<Index>(first), static_cast<Index>(std::min(first + longest_stretch, end))});
            given_.assign(1, {opening_->ref(), Reason::order});
        }
    }

    /// Its opening follows `given_`.
    void submit_stretch(Range parts) {
        stretch_ = parts;
        opening_ = TaskPin{&engine_.graph.create()};
        TaskGraph::hold(*opening_);
        engine_.graph.submit(*opening_, nullptr, {given_.data(), given_.size()});
        std::exception_ptr error;
        try {
            for (Index number = parts.first; number < parts.last; ++number) submit(number);
        } catch (...) {
            // Nothing would keep the bodies.
            const SharedFailure failure = engine_.graph.make_failure("a replay", error = std::current_exception());
            failure->set_observed(true);
            opening_->fail(failure);
        }
        engine_.graph.let_start(*opening_);
        Agenda::run();
        if (error) std::rethrow_exception(error);
    }

    void submit(std::size_t number) {
        Part& part = graph_.parts_[number];
        const Template& model = part.fused ? *part.fused : graph_.nodes_[part.nodes.first].task;
        if (model.code == nullptr) return clear_from_now_on(*graph_.slots_[model.accesses.front().slot].buffer);

        const bool is_kernel = model.type == PacketType::kernel_dispatch;
        TaskPin task{&create_task(engine_, model.type, model.accesses.size())};
        given_.clear();
        try {
            task->set_body(*model.code, part.fused ? part.bodies.get() : (*graph_.bodies_)[part.nodes.first].get());
            // Those that end a stretch keep the bodies for all of it.
            if (is_kernel || !stretch_.contains(part.last_namer))
                task->arena.make<std::shared_ptr<void>>(part.fused ? std::shared_ptr<void>{part.bodies}
                                                                   : graph_.bodies_);
            fill(*task, model);
            for (const int named : part.named) given_.push_back({tasks_[named]->ref(), Reason::replay});
            if (part.named.empty()) follow_events(*task);
            if (!is_kernel && (part.named.empty() || part.named.back() < stretch_.first))
                given_.push_back({opening_->ref(), Reason::event});
        } catch (...) {
            TaskGraph::discard(*task);
            throw;
        }
        is_kernel ? send(*task, model)
                  : static_cast<void>(engine_.graph.submit(*task, &queue_, {given_.data(), given_.size()}));
        part.last_replay = task->ref();
        tasks_[number] = std::move(task);
        for (const int named : part.named) {
            if (graph_.parts_[named].last_namer == static_cast<int>(number)) tasks_[named] = {};
        }
    }

    void send(Task& task, const Template& model) {
        Packet packet{.type = model.type};
        packet.set_geometry(model.geometry);
        if (const TaskRef overdue = engine_.submit_now(task, &queue_, packet, {given_.data(), given_.size()});
            overdue.task != nullptr)
            overdue_ = overdue;
    }

    void fill(Task& task, const Template& model) const {
        if (!model.name.empty()) task.set_name(model.name);
        if (model.type == PacketType::kernel_dispatch) {
            KernelSpec& spec = KernelSpec::of(task);
            spec.set_geometry(model.geometry);
            if (model.options) spec.options = &task.arena.make<KernelOptions>(*model.options);
            if (model.policy) spec.options->policy = &task.arena.make<std::shared_ptr<const Policy>>(model.policy);
        }
        const bool grid_from_list = model.options && model.options->grid_from_list;
        task.accesses.reserve(task.arena, model.accesses.size());
        for (const SlotAccess& access : model.accesses) {
            BufferState& buffer = *graph_.slots_[access.slot].buffer;
            add_access(task, buffer, access.mode,
                       ordered_elements(buffer, access.footprint, model.geometry.all(), grid_from_list),
                       {access.footprint, access.most_per_item, access.reduction.get()}, access.parameter);
        }
    }

    /// The other parts follow them through those that they name.
    void follow_events(Task& task) {
        for (const Event& event : after_) {
            const TaskHandle& handle = event.handle();
            if (handle && &handle.engine() == &engine_) given_.push_back({handle.task().ref(), Reason::event});
            if (handle && &handle.engine() != &engine_) await_in_gate(task, PacketType::barrier_and, handle);
        }
    }

    /// It follows the parts that no other names, which are those that are still held.
    TaskPin submit_marker(std::uint32_t first_position) {
        given_.clear();
        for (const TaskPin& task : tasks_) {
            if (task) given_.push_back({task->ref(), Reason::replay});
        }
        TaskPin marker{&create_task(engine_, PacketType::barrier_and, 0)};
        marker->payload = Marker{first_position};
        send(*marker, {.type = PacketType::barrier_and});
        return marker;
    }

    GraphState& graph_;
    Engine& engine_;
    TaskQueue& queue_;
    std::span<const Event> after_;
    /// By part, until the last that names it has been submitted.
    std::vector<TaskPin> tasks_;
    boost::container::small_vector<Predecessor, 8> given_;
    const std::optional<TaskRef> last_ = std::exchange(graph_.last_replay_, std::nullopt);
    /// The parts of the latest stretch, and its opening.
    Range stretch_;
    TaskPin opening_;
    TaskRef overdue_;
};

void GraphState::check_buffers() const {
    for (const Slot& slot : slots_) {
        if (slot.is_written) check_writable(*slot.buffer);
    }
    for (const auto& [index, position] : fused_functions_) {
        const Template& task = nodes_[index].task;
        const SlotAccess& access = task.accesses[position];
        const BufferState& buffer = *slots_[access.slot].buffer;
        const Region elements = ordered_elements(buffer, access.footprint, task.geometry.all(), false);
        if (elements != access.elements && !(elements.empty() && access.elements.empty())) {
            throw UsageError("the footprint function of access " + std::to_string(position + 1) + " of kernel " +
                             std::string{task.code->name} + " gives other elements than when it was recorded");
        }
    }
}

Event GraphState::replay(const std::shared_ptr<Engine>& engine, TaskQueue& queue, std::span<const Event> after) {
    if (engine.get() != engine_.get()) throw UsageError("the graph belongs to another runtime than the queue");
    make_parts();
    check_buffers();
    TaskPin all = Replay{*this, queue, after}.run();
    return all ? Event{TaskHandle{engine, all.release()}} : Event{};
}

}  // namespace tandem::detail
