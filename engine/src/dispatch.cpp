#include <tandem/engine/appends.hpp>
#include <tandem/engine/checks.hpp>
#include <tandem/engine/cutting.hpp>
#include <tandem/engine/dispatch.hpp>
#include <tandem/engine/fusion.hpp>
#include <tandem/engine/reductions.hpp>
#include <tandem/tasks/waiting.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

/// Enough for a chain that fills a lane. Only the first few keep the memory of their piles.
constexpr std::size_t most_idle = 320;
constexpr std::size_t most_idle_with_piles = 16;

/// Whether the task is right for any length of the lists that only a device has counted.
bool can_run_uncounted(const Work& work) {
    return std::ranges::all_of(work.arguments, [&](const Argument& argument) {
        if (!argument.uncounted) return true;
        const bool spans_grid = work.options.grid_from_list && argument.history == work.arguments.back().history;
        return work.code->native == nullptr && argument.mode == AccessMode::read &&
               work.geometry.grid.dimensions == 1 &&
               (argument.kind == FootprintKind::whole || (spans_grid && argument.kind == FootprintKind::each));
    });
}

CheckRecord* find_check_record(const Work& work, CheckRecords& records) {
    if (!work.options.is_fused) return records.find(*work.task, work.geometry);
    return &static_cast<const FusedBodies*>(work.body)->fusion->check_record;
}

}  // namespace

Dispatch::Dispatch(Services& services, Lanes& lanes, Dispatches& pool)
    : Actor(false), services_(services), lanes_(lanes), pool_(pool) {
    try_own();
}

void Dispatch::start(Task& kernel) noexcept {
    task = &kernel;
    is_chained_ = false;
    begin();
    try {
        open(kernel);
        if (const SharedFailure failure = look_at_buffers()) kernel.skip(failure);
        clear_appended_lists(kernel);
        if (!kernel.has_failed()) {
            if (services_.graph.is_refusing()) throw Error("its runtime ended before it could start");
            throw_if_misfit();
            check_record = find_check_record(*this, services_.check_records);
        }
    } catch (...) {
        fail_for_exception(kernel);
    }
    perform();
}

bool Dispatch::try_chain(DeviceId device) noexcept {
    // One whose data does not fit would only wait for room, where it might have led others.
    if (!plans_for(device) || plan.split.candidate(plan.split.sole_slot().value_or(0)).fitting_share < 1) return false;
    begin_chained();
    perform();
    return true;
}

/// Plans an open kernel ahead of its turn. True if all goes to `device`.
bool Dispatch::plans_for(DeviceId device) noexcept try {
    const NoWaiting no_waiting;
    // What looks wrong now may be right once the predecessors have finished, so `start` is left to judge it.
    if (look_at_buffers() || geometry.grid.size() == 0 || !find_misfit().empty() || !can_run_uncounted(*this))
        return false;
    check_record = find_check_record(*this, services_.check_records);
    // A long chain would otherwise be checked all the way, before the verdict on its first task is in.
    if (needs_check(*this, device) && !options.is_reproducible && check_record->under_way > 0) return false;
    services_.planner.plan(*this, device);
    const std::optional<std::size_t> slot = plan.split.sole_slot();
    return slot && plan.split.candidate(*slot).device == device;
} catch (...) {
    return false;
}

void Dispatch::begin_chained() noexcept {
    is_chained_ = true;
    begin();
    try {
        throw_if_misfit();
        clear_appended_lists(*task);
        follow_plan();
    } catch (...) {
        fail_for_exception(*task);
    }
}

void Dispatch::begin() {
    phase_ = Phase::planning;
    is_released_ = !is_chained_;
    is_queued_ = may_give_more_ = owes_totals_ = true;
    account = nullptr;
    unlaunched.store(1, std::memory_order_relaxed);
    needs_host.store(false, std::memory_order_relaxed);
    chunks_.clear();
    KernelSpec::of(*task).work = this;
    services_.graph.note_running(*task);
}

void Dispatch::perform() noexcept {
    do {
        if (awaits_reminder_) awaits_reminder_ = !pool_.call_off_reminder(*this);
        {
            const NoWaiting no_waiting;
            read_messages([&](Message& message) {
                if (message.kind == Message::Kind::run) take_back(static_cast<Run&>(message));
                is_released_ |= message.kind == Message::Kind::release;
                awaits_reminder_ &= message.kind != Message::Kind::reminder;
            });
            wanted_retry_.reset();
            for (bool has_moved = true; has_moved;) {
                try {
                    has_moved = step();
                } catch (...) {
                    fail_for_exception(*task);
                }
            }
        }
        if (phase_ == Phase::over && !awaits_reminder_) return finish();
        if (wanted_retry_ && !std::exchange(awaits_reminder_, true)) pool_.remind(*this, *wanted_retry_);
    } while (!try_leave());
}

/// True if it has come to another phase. For a task that has failed it throws only on the way to one.
bool Dispatch::step() {
    const std::uint64_t progress = services_.progress();
    switch (phase_) {
        case Phase::planning:
            if (task->has_failed() || geometry.grid.size() == 0) {
                phase_ = Phase::concluding;
            } else {
                services_.planner.plan(*this);
                follow_plan();
                gather_followers();
            }
            return true;
        case Phase::running:
            if (plan.foresight && plan.split.needs_reviews() && !task->has_failed()) review();
            hand_out_chunks();
            send_held_runs();
            if (runs_out_ == 0 && held_runs_.empty() && (task->has_failed() || plan.split.all_given())) {
                phase_ = Phase::ending;
                return true;
            }
            if (plan.split.needs_reviews()) {
                wanted_retry_ = {progress, plan.split.next_review(now_seconds())};
            } else if (!held_runs_.empty()) {
                wanted_retry_ = {progress};
            }
            return false;
        case Phase::ending: end_round(); return true;
        case Phase::concluding:
            if (is_released_ && !conclude()) wanted_retry_ = {progress};
            return phase_ != Phase::concluding;
        case Phase::over: break;
    }
    return false;
}

void Dispatch::follow_plan() {
    account = &services_.ledger.account_of(*code);
    last_launches.assign(plan.foresight ? DeviceSet::capacity : plan.split.slots(), {});
    progress_ = {};
    services_.planner.note_start(*this);
    phase_ = Phase::running;
    account->note_dispatch(plan.choice.reason);
    if (std::exchange(is_queued_, false)) count_queued(*task, -1);
}

/// While devices are expected.
void Dispatch::review() {
    services_.planner.admit_new_devices(*this);
    if (!cpu_run_.is_issued() || !cpu_run_.is_whole()) return;
    const double share = static_cast<double>(cpu_run_.unclaimed().first) / static_cast<double>(geometry.slices());
    const double step = plan.split.candidate(cpu_run_.slot).saturating_share;  // All threads may claim at once.
    if (const double seconds = progress_.note(now_seconds() - cpu_run_.issue_time, share, step); seconds > 0)
        services_.lookout.note_progress(*this, seconds, share);
}

void Dispatch::hand_out_chunks() {
    Split& split = plan.split;
    const double now = split.needs_reviews() ? now_seconds() : 0;
    // In rounds, so that every device has its first chunk before any has its second.
    for (bool gave_any = may_give_more_ || split.needs_reviews(); gave_any;) {
        gave_any = false;
        for (std::size_t slot = 0; slot < split.slots() && !task->has_failed(); ++slot) {
            const Range positions =
                services_.planner.next_chunk(*this, slot, now, cpu_run_.is_issued() ? &cpu_run_ : nullptr);
            if (cpu_run_.is_issued()) cpu_run_.shrink();
            if (positions.empty()) continue;
            gave_any = true;
            Run* const run = open_run(slot, positions);
            if (run == nullptr) continue;
            count_unlaunched(1);
            held_runs_.push_back(*run);
            if (run->device != cpu_device && !run->is_whole())
                split.passes(slot) ? run->let_data_pass()
                                   : run->make_room_for(Scale{*this}.slices_at(split.kept_slices(slot)));
            if (!followers_.empty()) open_later_runs(*run);
        }
        if (may_give_more_ && split.all_given() && !is_draining()) {
            may_give_more_ = false;
            count_unlaunched(-1);
            gave_any &= split.needs_reviews();
        }
        // The threads need not wait while the accelerators get their chunks.
        if (gave_any) send_held_runs();
    }
}

void Dispatch::count_unlaunched(int change) {
    // Until a device has a run, no other thread changes it.
    runs_out_ == 0 ? unlaunched.store(unlaunched.load(std::memory_order_relaxed) + change, std::memory_order_relaxed)
                   : static_cast<void>(unlaunched.fetch_add(change, std::memory_order_acq_rel));
}

/// Null if there is nothing to run.
Run* Dispatch::open_run(std::size_t slot, Range positions) {
    const DeviceId device = plan.split.candidate(slot).device;
    const Range slices = is_weighed ? Scale{*this}.slices_at(positions) : positions;
    if (slices.empty()) {
        if (!positions.empty()) plan.split.finished(slot, positions.size(), std::nullopt, now_seconds());
        return nullptr;
    }
    if (device != cpu_device && spare_runs_.empty()) spare_runs_.push_front(accelerator_runs_.emplace_front());
    Run& run = device == cpu_device ? cpu_run_ : spare_runs_.front();
    if (!run.checks.empty() || run.reports) run.close();  // It was opened for a task that failed just then.
    run.memory = &services_.memory;
    run.owner = this;
    run.slot = slot;
    run.positions = positions;
    run.open(*this, device, slices);
    if (services_.is_checked || needs_check(*this, device)) {
        attach_checks(run, services_.is_checked);
        if (check_record != nullptr && checked_on_.empty()) ++check_record->under_way;
        if (check_record != nullptr) checked_on_.insert(device);
    }
    if (device != cpu_device && lanes_[device]->device().needs_report(*code) && !run.reports) run.open_reports(1);
    const Observer* observer = services_.observer;
    run.timing = {.wants_start = observer != nullptr && observer->wants_starts()};
    run.is_timed = observer != nullptr;
    services_.planner.note_start(run);
    if (device != cpu_device) spare_runs_.pop_front();
    owes_totals_ &= !run.fills_totals;
    return &run;
}

void Dispatch::send_held_runs() {
    for (RunList runs = std::move(held_runs_); !runs.empty();) {
        Run& run = pop(runs);
        try {
            if (!task->has_failed()) {
                if ((run.takes_turns && runs_out_ > 0) || (run.device == cpu_device && !cpu_run_.issue())) {
                    held_runs_.push_back(run);
                } else {
                    ++runs_out_;
                    if (run.device != cpu_device) lanes_[run.device]->post(run);
                }
                continue;
            }
        } catch (...) {
            fail_for_exception(*task);
        }
        close_run(run);
    }
}

void Dispatch::take_back(Run& run) noexcept {
    try {
        if (run.device == cpu_device) cpu_run_.conclude();
        if (!task->has_failed()) verify_checks(run);
        if (!task->has_failed() && has_overflowed(run)) {
            count_unlaunched(1);
            return lanes_[run.device]->post(run);
        }
        if (!task->has_failed()) {
            join_lists(run);
            join_totals(run);
        }
    } catch (...) {
        fail_for_exception(*task);
    }
    // The order of tasks keeps all but a task's own chunks away from what the CPU was using.
    if (--runs_out_ > 0 && run.device == cpu_device) services_.note_progress();
    close_run(run);
}

void Dispatch::close_run(Run& run) noexcept {
    try {
        services_.planner.note_end(run);
        if (!task->has_failed()) {
            if (plan.foresight && run.device == cpu_device && run.is_whole())
                services_.lookout.note_end(*this, run.timing.seconds);
            const Range slices =
                uncounted_grid() != nullptr ? Range{0, uncounted_grid()->count()} : geometry.chunk(run.slices).slices;
            account->note_chunk(run.device, slices.size() * geometry.slice_size(), run.timing.seconds);
            if (Observer* const observer = services_.observer) {
                if (run.device == cpu_device) observer->kept_busy(*task, run.job.busy_seconds());
                observer->ran(*task, run.device, slices, run.timing);
            }
            if (!run.slices.empty()) chunks_.push_back({run.device, slices});
        }
    } catch (...) {
        fail_for_exception(*task);
    }
    close_later_runs(run);
    run.close();
    if (run.device != cpu_device) spare_runs_.push_front(run);
}

void Dispatch::end_round() {
    phase_ = Phase::concluding;
    dismiss_followers();
    if (!checked_on_.empty()) --check_record->under_way;
    for (const DeviceId device : std::exchange(checked_on_, {})) {
        if (!task->has_failed()) check_record->note_pass(device);
    }
    services_.planner.note_end(*this);
    if (!is_draining() || task->has_failed()) return;
    turn_work_list(*this);
    look_at_buffers();
    if (geometry.grid.size() > 0) services_.lookout.note_round();
    phase_ = Phase::planning;
}

/// False if the totals must wait for a device.
bool Dispatch::conclude() {
    if (!task->has_failed()) {
        if (owes_totals_ && code->reduces && !deliver_totals(*this, services_.ledger.account_of(*code))) return false;
        // It has gone ahead of its predecessors, so the marks of one that failed came after its own work.
        for (const Argument& argument : is_chained_ ? parameters() : std::span<const Argument>{}) {
            if (!argument.reads_values() && argument.mode != AccessMode::read)
                services_.memory.mark_sound(argument.buffer().storage, argument.ordered());
        }
        KernelSpec& spec = KernelSpec::of(*task);
        spec.chunks = task->arena.allocate_array<RanChunk>(chunks_.size());
        spec.chunk_count = static_cast<std::uint32_t>(chunks_.size());
        std::ranges::uninitialized_copy(chunks_, std::span{spec.chunks, chunks_.size()});
        if (services_.observer != nullptr && account != nullptr) services_.observer->followed_plan(*this);
    }
    phase_ = Phase::over;
    return true;
}

void Dispatch::finish() noexcept {
    Task& kernel = *task;
    TaskGraph& graph = services_.graph;
    {
        const Task::Lock lock{kernel};
        KernelSpec::of(kernel).work = nullptr;
    }
    if (is_queued_) count_queued(kernel, -1);
    services_.lookout.note_finished(kernel);
    if (kernel.has_failed()) mark_outputs_unwritten(kernel);
    pool_.give_back(*this);
    graph.finish(kernel);
}

void Dispatches::start(Task& task) noexcept {
    if (Work* chained = KernelSpec::of(task).work) return static_cast<Dispatch*>(chained)->release();
    try {
        return take().start(task);
    } catch (...) {
        fail_for_exception(task);
    }
    count_queued(task, -1);
    services_.lookout.note_finished(task);
    mark_outputs_unwritten(task);
    services_.graph.finish(task);
}

void Dispatches::offer_for_chaining(Task& task) noexcept {
    if (task.has_failed() || options_of(task).items_per_element > 0 || services_.graph.is_refusing()) return;
    Dispatch* dispatch = nullptr;
    try {
        dispatch = &take();
        dispatch->open(task);
        std::vector<Fence>& fences = dispatch->chained_behind;
        bool has_one_device = true;
        task.visit_predecessors([&](TaskPin earlier, const Edge&) {
            fences.push_back(KernelSpec::of(*earlier).issued);
            has_one_device &=
                !earlier->has_failed() && &fences.back().stream->device() == &fences.front().stream->device();
        });
        if (has_one_device && !fences.empty() && dispatch->try_chain(fences.front().stream->device().id())) return;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it starts in its turn.
    }
    if (dispatch != nullptr) give_back(*dispatch);
}

Dispatch& Dispatches::take() {
    if (const std::lock_guard lock{lock_}; !idle_.empty()) {
        Dispatch& dispatch = idle_.front();
        idle_.pop_front();
        return dispatch;
    }
    return *new Dispatch{services_, lanes_, *this};
}

void Dispatches::give_back(Dispatch& dispatch) noexcept {
    dispatch.close();
    std::unique_lock lock{lock_};
    if (idle_.size() >= most_idle_with_piles) dispatch.cpu_run_.job.piles() = {};
    if (idle_.size() < most_idle) return idle_.push_front(dispatch);
    lock.unlock();
    delete &dispatch;
}

void Dispatches::remind(Dispatch& dispatch, Retry retry) {
    {
        const std::lock_guard lock{lock_};
        dispatch.retry_ = retry;
        to_remind_.push_back(dispatch);
        if (to_remind_.size() == 1) has_reminders_ = true;
    }
    services_.graph.doorbell().ring();
}

bool Dispatches::call_off_reminder(Dispatch& dispatch) {
    const std::lock_guard lock{lock_};
    if (!dispatch.is_linked()) return false;
    to_remind_.erase(to_remind_.iterator_to(dispatch));
    if (to_remind_.empty()) has_reminders_ = false;
    return true;
}

void Dispatches::poll() noexcept {
    const std::unique_lock lock =
        needs_polling() ? std::unique_lock{lock_, std::try_to_lock} : std::unique_lock<SpinLock>{};
    if (!lock) return;
    const std::uint64_t progress = services_.progress();
    const double now = now_seconds();
    to_remind_.remove_and_dispose_if([&](const Dispatch& dispatch) { return dispatch.retry_.is_due(progress, now); },
                                     [](Dispatch* dispatch) { dispatch->post(dispatch->reminder_); });
    if (to_remind_.empty()) has_reminders_ = false;
}

}  // namespace tandem::detail
