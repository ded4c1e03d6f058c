#include "engine/executor.hpp"

#include <tandem/queues/error.hpp>

#include "engine/appends.hpp"
#include "engine/buffer_state.hpp"
#include "engine/dependencies.hpp"
#include "engine/gate.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

/// Notes the shapes that the task finds. A list whose length only a device knows counts as full.
void resolve_shapes(Task& task) {
    for (TaskAccess& access : task.accesses) {
        const BufferState& buffer = *access.buffer;
        const bool sees_list = buffer.is_list && !access.finds_list_cleared;
        access.shape = sees_list ? Shape{buffer.storage.bytes / buffer.element_bytes} : buffer.shape;
        access.uncounted = sees_list ? buffer.uncounted : nullptr;
    }
    if (task.grid_from_list) task.geometry.grid = task.accesses.back().shape;
}

/// The failure that left some of the task's input without a value.
SharedFailure missing_input(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        if (!access.reads_values()) continue;
        const BufferState& buffer = *access.buffer;
        if (SharedFailure failure = buffer.storage.failure_in(buffer.bytes_of(access.ordered_elements))) return failure;
    }
    return nullptr;
}

/// Why a footprint does not fit, or null. Only those that involve a list's length were not checked at submission.
const char* find_misfit(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        if (!task.grid_from_list && !access.buffer->is_list) continue;
        if (const char* misfit = access.footprint.misfit(task.geometry.grid, access.shape)) return misfit;
    }
    return nullptr;
}

/// Whether the task is right for any length of the lists that only a device has counted.
bool can_run_uncounted(const Task& task) {
    return std::ranges::all_of(task.accesses, [&](const TaskAccess& access) {
        if (!access.uncounted) return true;
        const bool spans_grid = task.grid_from_list && access.buffer == task.accesses.back().buffer;
        const Footprint::Kind kind = access.footprint.kind();
        return access.mode == AccessMode::read && task.geometry.grid.dimensions == 1 &&
               (kind == Footprint::Kind::whole || (spans_grid && kind == Footprint::Kind::each));
    });
}

/// The one accelerator that has all the task's unfinished predecessors, if there is one.
std::optional<DeviceId> chain_device(const Task& task) {
    std::optional<DeviceId> device;
    for (const TaskRef ref : task.predecessors) {
        const Task* predecessor = ref.unfinished();
        if (predecessor == nullptr) continue;
        const DeviceId id = predecessor->issued.stream->device().id();
        if (predecessor->failure || device.value_or(id) != id) return std::nullopt;
        device = id;
    }
    return device;
}

void mark_outputs_unwritten(const Task& task) {
    for (const TaskAccess& access : task.accesses) {
        BufferState& buffer = *access.buffer;
        if (access.mode == AccessMode::read) continue;
        buffer.storage.failures.assign(buffer.bytes_of(access.ordered_elements), task.failure);
    }
}

}  // namespace

Executor::Executor(DeviceTable& devices, Memory& memory, Intake& intake, std::shared_ptr<const Policy> policy,
                   FailureHandler unobserved)
    : memory_(memory),
      intake_(intake),
      unobserved_(std::move(unobserved)),
      planner_(devices, memory, std::move(policy)),
      chunks_(devices, memory, planner_, *this) {}

SharedFailure Executor::make_failure(const std::string& origin, std::exception_ptr cause) {
    return std::make_shared<Failure>(origin, std::move(cause), unobserved_);
}

void Executor::admit(Task& task, const Packet& packet) {
    static_cast<TaskState&>(task) = {};
    task.serial = ++last_serial_;
    task.geometry = packet.geometry();
    task.barrier_bit = packet.barrier;
    task.completion = packet.completion;
    link_to_predecessors(task);
    if (task.gate) {
        task.gated = true;
        ++active_;
        ++task.unfinished_predecessors;
        ++task.unissued_predecessors;
        pass_gate(task);
    }
    schedule(task);
}

void Executor::gate_opened(Task& task) {
    if (task.serial == 0 || !task.gated) return;
    pass_gate(task);
    schedule(task);
}

void Executor::pass_gate(Task& task) {
    const Gate::Outcome outcome = task.gate->outcome();
    if (!outcome.open) return;
    if (outcome.failure) skip(task, outcome.failure);
    if (outcome.signal_destroyed && !task.failure) {
        const Error error{"a signal was destroyed while a barrier waited for it"};
        task.failure = make_failure(task.description(), std::make_exception_ptr(error));
    }
    task.gated = false;
    --active_;
    --task.unfinished_predecessors;
    --task.unissued_predecessors;
}

void Executor::end_host_turn(Task& task) {
    if (task.serial == 0) return;
    task.turn_ended = true;
    schedule(task);
}

void Executor::schedule(Task& task) {
    if (task.unissued_predecessors == 0 && !std::exchange(task.scheduled, true)) scheduled_.push_back(&task);
}

void Executor::run_scheduled() {
    while (!scheduled_.empty()) {
        stepping_.swap(scheduled_);
        for (Task* task : stepping_) step(*task);
        stepping_.clear();
    }
}

void Executor::step(Task& task) {
    task.scheduled = false;
    if (!task.started && task.unfinished_predecessors == 0) start(task);
    if (!task.started && !try_chain(task)) return;
    if (task.is_split) hand_out_chunks(task);

    // A task that was scheduled again finishes in that step, so that the list never holds a finished one.
    if (task.chunks_running > 0 || task.unfinished_predecessors > 0 || task.scheduled) return;
    if (task.kind == TaskKind::host_turn && !task.turn_ended && !task.failure) return;
    if (task.body.needs_destroying()) {
        task.next_leftover = std::exchange(leftovers_.to_destroy, &task);
    } else {
        finish(task);
    }
}

bool Executor::try_chain(Task& task) {
    if (task.kind != TaskKind::kernel || task.failure) return false;
    const std::optional<DeviceId> device = chain_device(task);
    if (!device) return false;
    resolve_shapes(task);
    // What looks wrong now may be right once the predecessors have finished, so start() is left to judge it.
    if (task.geometry.grid.size() == 0 || missing_input(task) || find_misfit(task)) return false;
    if (!can_run_uncounted(task) || !planner_.try_plan_for(task, *device)) return false;
    task.is_split = true;
    note_start(task);
    return true;
}

void Executor::start(Task& task) {
    resolve_shapes(task);
    if (const SharedFailure failure = missing_input(task)) skip(task, failure);
    note_start(task);
    if (task.failure || task.turn_ended || task.kind == TaskKind::barrier || task.kind == TaskKind::marker) return;
    try {
        if (refusing_ && task.kind != TaskKind::host_turn) throw Error("its runtime ended before it could start");
        if (const char* misfit = find_misfit(task)) {
            throw Error("a footprint of " + task.description() + " does not fit: " + misfit);
        }
        if (task.kind != TaskKind::kernel) return chunks_.start(task, cpu_device, 0, {0, 1});
        if (task.geometry.grid.size() == 0) return;
        planner_.plan(task);
        task.is_split = true;
    } catch (...) {
        task.failure = make_failure(task.description(), std::current_exception());
    }
}

void Executor::note_start(Task& task) {
    task.started = true;
    if (task.kind != TaskKind::host_turn) ++active_;
    clear_appended_lists(task, memory_);
}

void Executor::hand_out_chunks(Task& task) {
    // In rounds, so that every device has its first chunk before any has its second.
    for (bool gave_any = true; gave_any;) {
        gave_any = false;
        for (std::size_t slot = 0; slot < task.split.slots() && !task.failure; ++slot) {
            const Range slices = task.split.next(slot);
            if (slices.empty()) continue;
            chunks_.start(task, task.split.device(slot), slot, slices);
            gave_any = true;
        }
    }
}

void Executor::issued(Task& task, Fence fence) {
    task.issued = fence;
    for (const Task::Edge& edge : task.successors) {
        --edge.successor->unissued_predecessors;
        schedule(*edge.successor);
    }
}

void Executor::finish(Task& task) {
    // A host turn that fails has changed nothing, and its caller is there to hear of it.
    const bool spreads_failure = task.failure && task.kind != TaskKind::host_turn;
    if (spreads_failure) mark_outputs_unwritten(task);
    for (const auto& [successor, is_explicit, reads_result] : task.successors) {
        // A successor that has not started yet finds the marks on its input.
        if (spreads_failure && (is_explicit || (reads_result && successor->started))) skip(*successor, task.failure);
        const bool was_holding = task.issued.stream == nullptr;
        if (was_holding) --successor->unissued_predecessors;
        if (--successor->unfinished_predecessors == 0 || was_holding) schedule(*successor);
    }
    task.serial = 0;
    task.successors.clear();
    task.predecessors.clear();
    for (TaskAccess& access : task.accesses) access.uncounted.reset();
    if (task.kind != TaskKind::host_turn) --active_;
    if (task.queue != nullptr) intake_.finished(task);

    // The user's signal comes first, so that whoever sees the event complete may destroy it.
    if (task.completion != nullptr) task.completion->subtract(1);
    task.progress.store(task_completed);
    task.next_leftover = std::exchange(leftovers_.to_release, &task);
}

}  // namespace tandem::detail
