#include "engine/executor.hpp"

#include <tandem/queues/error.hpp>

#include "engine/appends.hpp"
#include "engine/buffer_state.hpp"
#include "engine/checks.hpp"
#include "engine/dependencies.hpp"
#include "engine/errands.hpp"
#include "engine/gate.hpp"
#include "engine/locality.hpp"
#include "engine/readiness.hpp"
#include "engine/trains.hpp"

#include <algorithm>

namespace tandem::detail {
namespace {

constexpr double review_period_seconds = 20e-6;

}  // namespace

Executor::Executor(DeviceTable& devices, Memory& memory, Intake& intake, PowerMonitor& monitor,
                   const RuntimeOptions& options)
    : memory_(memory),
      intake_(intake),
      unobserved_(options.on_unobserved_failure),
      prefetches_(options.prefetch),
      checked_(options.checked),
      ledger_(devices, memory, options),
      planner_(devices, memory, monitor, options),
      chunks_(devices, memory, planner_, ledger_, *this, options.checked) {}

SharedFailure Executor::make_failure(const std::string& origin, std::exception_ptr cause) {
    return std::make_shared<Failure>(origin, std::move(cause), unobserved_);
}

void Executor::enter(Task& task, const Packet& packet) {
    static_cast<TaskState&>(task) = {};
    task.serial = ++last_serial_;
    task.wanted_by.store(0, std::memory_order_relaxed);
    task.geometry = packet.geometry();
    task.barrier_bit = packet.barrier;
    task.completion = packet.completion;
    task.owes_totals = !task.reductions.empty();
    task.needs_checking = task.is_draining = task.items_per_element > 0;
}

void Executor::admit(Task& task, const Packet& packet) {
    enter(task, packet);
    link_to_predecessors(task, ledger_.trace());
    if (Recorder* recorder = ledger_.recorder()) recorder->note_admission(task);
    if (task.gate) {
        task.gated = true;
        ++active_;
        ++gated_;
        ++task.unfinished_predecessors;
        ++task.unissued_predecessors;
        pass_gate(task);
    }
    if (task.kind == TaskKind::kernel) {
        ++unfinished_kernels_;
        for (const TaskAccess& access : task.accesses) ++access.buffer->queued_kernels;
        if (prefetches_ && task.unfinished_predecessors > 0 && !task.grid_from_list && !task.fused_on) prefetch(task);
        if (task.unfinished_predecessors == 0) wants_foresight_ |= planner_.hinges_on_reuse(task);
    }
    schedule(task);
}

void Executor::adopt(Task& errand, std::span<const TaskRef> before, bool is_running) {
    enter(errand, host_packet);
    for (const TaskRef earlier : before) order_after(earlier, errand);
    if (!is_running) return schedule(errand);
    note_start(errand);
    errand.chunks_running = 1;
}

void Executor::errand_ended(Task& errand, const std::exception_ptr& cause) {
    if (cause) errand.failure = make_failure(errand.description(), cause);
    errand.chunks_running = 0;
    schedule(errand);
}

bool Executor::cancel(Task& task) {
    if (task.serial == 0 || task.failure || task.kind == TaskKind::host_turn) return false;
    if (task.kind == TaskKind::marker) {  // It stands for the parts of a replay.
        return std::ranges::count_if(task.after, [&](const TaskHandle& part) { return cancel(part.task()); }) > 0;
    }
    if (task.is_train()) {
        dissolve(*this, task);
        return std::ranges::count_if(task.errands, [&](Task* errand) { return cancel(*errand); }) > 0;
    }
    const bool was_withdrawn = task.cpu_run != nullptr && task.cpu_run->withdraw();
    const bool has_work_left = !task.started || task.awaits_plan || task.is_draining || task.chunks_unlaunched > 0 ||
                               (task.is_split && !task.split.all_given());
    // A bundle does not fail: its errands do.
    if (!task.errands.empty() || !(was_withdrawn || has_work_left)) return was_withdrawn;
    task.failure = std::make_shared<Failure>(task.description());
    if (task.gated) leave_gate(task);
    if (!task.started) schedule(task);
    return true;
}

void Executor::count_down_kernels() {
    counted_kernels_ = unfinished_kernels_;
    last_counted_serial_ = last_serial_;
}

void Executor::prefetch(Task& task) {
    try {
        planner_.prefetch(task);
    } catch (const Error&) {
        // The task meets the same error when it needs the data, and reports it.
    }
    ledger_.note_traffic(task);
}

void Executor::review() {
    if (reviewed_.empty()) return;
    const double now = now_seconds();
    if (now < next_review_time_) return;
    next_review_time_ = now + review_period_seconds;
    for (Task* task : reviewed_) schedule(*task);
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
    leave_gate(task);
}

void Executor::leave_gate(Task& task) {
    task.gated = false;
    --active_;
    --gated_;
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
    wants_foresight_ = false;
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
    if (task.awaits_plan) try_plan(task);
    if (task.awaits_plan) return;
    if (task.is_split) hand_out_chunks(task);
    if (task.failure && task.is_train()) pass_on_failure(task);

    // A task that was scheduled again finishes in that step, so that the list never holds a finished one.
    if (task.chunks_running > 0 || task.unfinished_predecessors > 0 || task.scheduled) return;
    if (task.kind == TaskKind::host_turn && !task.turn_ended && !task.failure) return;
    if (task.is_split && !task.failure && !task.split.all_given()) return;  // A pace holds the rest back.
    if (task.is_split && task.split.needs_reviews()) std::erase(reviewed_, &task);
    record_checks(task);
    if (task.is_draining && start_next_round(task)) return schedule(task);
    if (std::exchange(task.owes_totals, false) && !task.failure) return chunks_.deliver(task);
    // From here on nothing may schedule it but the letter that says its body is gone.
    if (task.body.needs_destroying()) {
        task.next_free = std::exchange(leftovers_.to_destroy, &task);
    } else {
        finish(task);
    }
}

bool Executor::try_chain(Task& task) {
    if (task.kind != TaskKind::kernel || task.failure || task.is_draining) return false;
    const std::optional<DeviceId> device = chain_device(task);
    if (!device) return false;
    resolve_shapes(task);
    // What looks wrong now may be right once the predecessors have finished, so start() is left to judge it.
    if (task.geometry.grid.size() == 0 || missing_input(task) || find_misfit(task)) return false;
    task.check_record = check_records_.find(task);
    // A long chain would otherwise be checked all the way, before the verdict on its first task is in.
    if (needs_check(task, *device) && !task.is_reproducible && task.check_record->under_way > 0) return false;
    if (!can_run_uncounted(task) || !planner_.plan_chained(task, *device)) return false;
    note_start(task);
    follow_plan(task);
    return true;
}

void Executor::start(Task& task) {
    if (task.is_dissolved) return note_start(task);
    resolve_shapes(task);
    if (const SharedFailure failure = missing_input(task)) skip(task, failure);
    note_start(task);
    if (task.failure || task.turn_ended || task.kind == TaskKind::barrier || task.kind == TaskKind::marker) return;
    try {
        if (refusing_ && task.kind != TaskKind::host_turn) throw Error("its runtime ended before it could start");
        if (const char* misfit = find_misfit(task)) {
            throw Error("a footprint of " + task.description() + " does not fit: " + misfit);
        }
        if (task.kind != TaskKind::host_turn) task.check_record = check_records_.find(task);
        if (task.kind != TaskKind::kernel) {
            note_uses(task);
            return chunks_.start(task, task.kind == TaskKind::host_turn ? *task.devices->begin() : cpu_device, 0,
                                 {0, 1});
        }
        task.awaits_plan = task.geometry.grid.size() > 0;
    } catch (...) {
        task.failure = make_failure(task.description(), std::current_exception());
    }
}

void Executor::try_plan(Task& task) {
    try {
        if (!task.failure && !planner_.plan(task)) return awaiting_plans_.push_back(&task);
        if (!task.failure) follow_plan(task);
    } catch (...) {
        task.failure = make_failure(task.description(), std::current_exception());
    }
    task.awaits_plan = false;
}

void Executor::follow_plan(Task& task) {
    task.is_split = !task.is_routine();
    ledger_.note_dispatch(task);
    note_uses(task);
    for (const TaskAccess& access : task.accesses) --access.buffer->queued_kernels;
    // The device need not wait for the planner's books.
    if (task.is_routine()) chunks_.start(task, task.routine_device, 0, {0, task.geometry.grid.slices()});
    planner_.note_start(task);
    if (task.is_split && task.split.needs_reviews()) reviewed_.push_back(&task);
}

void Executor::count_running(const Task& task, int change) {
    if (task.kind == TaskKind::host_turn) return;
    active_ += change;
    for (const TaskAccess& access : task.accesses) access.buffer->running_tasks += change;
}

void Executor::note_start(Task& task) {
    task.started = true;
    count_running(task, 1);
    clear_appended_lists(task, memory_);
}

void Executor::hand_out_chunks(Task& task) {
    const double now = task.split.needs_reviews() ? now_seconds() : 0;
    // In rounds, so that every device has its first chunk before any has its second.
    for (bool gave_any = true; gave_any;) {
        gave_any = false;
        for (std::size_t slot = 0; slot < task.split.slots() && !task.failure; ++slot) {
            const Range positions = task.split.next(slot, now, task.cpu_run);
            if (positions.empty()) continue;
            chunks_.start(task, task.split.candidate(slot).device, slot, positions);
            gave_any = true;
        }
    }
}

void Executor::issued(Task& task, Fence fence) {
    task.issued = fence;
    if (task.reports_issue) task.progress.reach(Level::under_way);
    for (const Task::Edge& edge : task.successors) {
        --edge.successor->unissued_predecessors;
        schedule(*edge.successor);
    }
}

bool Executor::start_next_round(Task& task) {
    if (!task.failure && task.geometry.grid.size() > 0) turn_work_list(task, memory_);
    resolve_shapes(task);
    task.is_draining = !task.failure && task.geometry.grid.size() > 0;
    if (!task.is_draining) return false;
    end_plan(task);
    for (const TaskAccess& access : task.accesses) ++access.buffer->queued_kernels;
    task.is_split = false;
    task.routine_device = cpu_device;
    task.awaits_plan = true;
    return true;
}

void Executor::pass_on_failure(Task& train) {
    const SharedFailure failure = std::exchange(train.failure, nullptr);
    if (Task* first = dissolve(*this, train)) {
        first->failure = failure;
        first->skipped = train.skipped;
    }
}

void Executor::end_plan(Task& task) {
    if (!task.is_split && !task.is_routine()) {
        for (const TaskAccess& access : task.accesses) --access.buffer->queued_kernels;
        return;
    }
    planner_.note_end(task);
    for (Task* waiting : awaiting_plans_) schedule(*waiting);
    awaiting_plans_.clear();
}

void Executor::finish(Task& task) {
    if (Recorder* recorder = ledger_.recorder()) recorder->note_end(task);
    if (task.kind == TaskKind::kernel) {
        end_plan(task);
        --unfinished_kernels_;
        if (task.serial <= last_counted_serial_) --counted_kernels_;
    }
    if (task.kind == TaskKind::host_turn && task.turn_data != nullptr) task.accesses[0].buffer->storage.is_lent = false;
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
    task.drop_edges();
    for (TaskAccess& access : task.accesses) access.uncounted.reset();
    count_running(task, -1);
    if (task.queue != nullptr) intake_.finished(task);

    // The user's signal comes first, so that whoever sees the event complete may destroy it.
    if (task.completion != nullptr) task.completion->decrement();
    task.progress.reach(Level::completed);
    task.next_free = std::exchange(leftovers_.to_release, &task);
}

}  // namespace tandem::detail
