// What the planner notes while a plan is carried out.

#include <tandem/engine/cutting.hpp>
#include <tandem/engine/locality.hpp>
#include <tandem/engine/planner.hpp>

#include <algorithm>
#include <cmath>

namespace tandem::detail {
namespace {

/// About the cost of waking a thread, or of a few GPU events.
constexpr double brief_seconds = 20e-6;
/// About the cost of sharing a job with a thread that is awake.
constexpr double sharing_seconds = 6e-6;
/// A longer wait for a brief kernel was for a sleeping thread, and says nothing of the device.
constexpr double longest_overhead_seconds = 50e-6;
/// About what it takes to spread a job over threads that are awake, and to gather them again.
constexpr double fork_seconds = 15e-6;

}  // namespace

DeviceSet Planner::sharing_memory(const Work& work) const {
    DeviceSet sharing;
    for (const DeviceId device : devices_.working()) {
        if (works_in_host_memory(work, device)) sharing.insert(device);
    }
    return sharing;
}

void Planner::wish_for_settings(const Work& work) {
    const Objective& objective = work.queue_settings().objective;
    for (std::size_t slot = 0; slot < work.split.slots(); ++slot) {
        const DeviceId device = work.split.candidate(slot).device;
        const bool has_own_budget = (objective.budget_devices & devices_.listed()) == DeviceSet{device};
        watch_.wish(device,
                    {work.split.operation(slot).setting.clock, has_own_budget ? objective.budget_watts : std::nullopt});
    }
}

void Planner::update_due_time() {
    double due = 0;
    for (const Load& load : std::span{loads_}.first(devices_.next_id()).subspan(1)) {
        if (load.dispatches > 0 && (due == 0 || load.busy_until < due)) due = load.busy_until;
    }
    due_time_.store(due, std::memory_order_relaxed);
}

void Planner::note_start(Work& work) {
    const Split& split = work.split;
    note_kernel_uses(work);
    if (settings_.power.may_set_clocks || settings_.power.may_set_limits) wish_for_settings(work);
    const std::lock_guard lock{lock_};
    const bool is_modelled = work.subject.kernel != nullptr;
    if (is_modelled && !work.is_governed) costs_.note_start(work.subject, split);
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        if (split.planned_share(slot) == 0) continue;
        const double seconds =
            is_modelled ? candidate.seconds_for(split.planned_share(slot), candidate.shared_seconds.value_or(0)) -
                              candidate.wait_seconds
                        : split.planned_seconds();
        // A job that cannot use all of the CPU's threads leaves the others to the next.
        const double used = candidate.device == cpu_device ? std::min(occupancy(work, devices_.cpu().info()), 1.0) : 1;
        Load& load = loads_[candidate.device];
        if (load.dispatches++ == 0) load.busy_until = is_modelled || seconds == 0 ? 0 : now_seconds();
        load.busy_until = std::max(load.busy_until, split.start_time()) + seconds * used;
    }
    update_due_time();
}

void Planner::note_end(const Work& work) {
    const Split& split = work.split;
    const bool has_failed = work.task->has_failed();
    const DeviceSet sharing = work.is_governed ? sharing_memory(work) : DeviceSet{};
    const double seconds = split.sole_slot() ? 0 : now_seconds() - split.start_time();
    {
        const std::lock_guard lock{lock_};
        for (std::size_t slot = 0; slot < split.slots(); ++slot) {
            if (split.planned_share(slot) > 0) --loads_[split.candidate(slot).device].dispatches;
        }
        update_due_time();
        if (work.is_governed) {
            if (!has_failed) governor_.note_end(work.subject, split, sharing, now_seconds());
        } else if (work.subject.kernel != nullptr) {
            costs_.note_end(work.subject, split, has_failed ? std::nullopt : std::optional{seconds});
        }
    }
    if (split.needs_reviews()) note_final_layout(work);
}

Range Planner::next_chunk(Work& work, std::size_t slot, double now, RunningChunk* cpu) {
    // The paces of a governed split are the governor's.
    std::unique_lock lock{lock_, std::defer_lock};
    if (work.is_governed) lock.lock();
    return work.split.next(slot, now, cpu);
}

void Planner::note_start(Run& run) {
    const Work& work = *run.work;
    const int threads = run.threads =
        run.device == cpu_device && !needs_one_thread(*work.task) ? devices_.cpu().info().compute_units : 1;
    run.launch.brief = work.subject.kernel == nullptr;
    if (run.launch.brief) return static_cast<void>(run.timing.seconds = work.split.planned_seconds());
    const std::lock_guard lock{lock_};
    CostCurve& curve = costs_.curve(*work.subject.kernel, run.device);
    const bool is_known = work.split.sole_slot() && costs_.experience(work.subject, run.device).alone.is_settled();
    const double amount = work.amount_of(run.positions.size());
    if (run.launch.length_on_device == nullptr) {
        const std::optional<double> seconds = curve.seconds_for(amount);
        run.timing.seconds = seconds.value_or(0) / costs_.device(run.device).clock;
        // Those that one round wakes are there for the next.
        const bool finds_threads_awake = threads > 1 && (work.is_draining() || workers_.looking() > 0);
        run.launch.brief =
            seconds && run.timing.seconds * threads < (finds_threads_awake ? sharing_seconds : brief_seconds);
        run.is_timed |=
            work.is_governed || run.device == cpu_device || !is_known || work.renews_plan || curve.should_time(amount);
        if (work.may_keep_plan && run.launch.brief && is_known && run.is_whole()) {
            const KeptPlan::Kind kind = kind_of(work);
            kept_plan_for(kind) = {
                kind, run.device, work.split.slots() == 1, run.timing.seconds, work.split.reason(), KeptPlan::uses};
        }
    }
    if (work.is_governed) {
        const Operation& operation = work.split.operation(run.slot);
        run.threads = std::max(static_cast<int>(std::lround(operation.setting.units * threads)), 1);
        governor_.begin_chunk(run.device, operation, now_seconds());
    }
    if (run.device == cpu_device) run.is_undisturbed = runs_on_cpu_++ == 0;
}

/// What a timed chunk that has ended on the CPU should be expected to take next time.
double Planner::cpu_seconds(const Run& run) const {
    const Index threads = std::clamp<Index>(run.job.units(), 1, run.threads);
    const double spread_seconds = run.job.busy_seconds() / static_cast<double>(threads);
    // Among other jobs, the time on the clock would count theirs too.
    if (!run.is_undisturbed || run.work->is_governed) return spread_seconds;
    const double clock_seconds = run.end_time - run.issue_time;
    // A brief job has one thread, whose waking says nothing of the job.
    if (run.launch.brief) return std::min(clock_seconds, run.job.busy_seconds());
    const Split& split = run.work->split;
    if (!split.sole_slot()) return clock_seconds;
    // A trial finds the threads asleep. If the CPU were chosen, they would not be.
    const Candidate& cpu = split.candidate(run.slot);
    const bool is_trial = cpu.seconds_since_alone > 0 || !cpu.alone_seconds;
    return is_trial ? std::min(clock_seconds, spread_seconds + fork_seconds) : clock_seconds;
}

void Planner::note_end(Run& run) {
    Work& work = *run.work;
    const double now = run.is_timed ? run.end_time : 0;
    if (work.subject.kernel == nullptr) {
        if (run.device != cpu_device) return;
        run.timing.seconds = run.timing.wants_start ? now - run.timing.start : run.job.busy_seconds();
        if (run.job.busy_seconds() < brief_seconds) return;
        const KeptPlan::Kind kind = kind_of(work);
        const std::lock_guard lock{lock_};
        kept_plan_for(kind) = {};  // It is brief no longer.
        return;
    }
    const std::lock_guard lock{lock_};
    if (run.device == cpu_device) {
        run.is_undisturbed &= --runs_on_cpu_ == 0;
        run.timing.seconds = run.timing.wants_start ? now - run.timing.start : cpu_seconds(run);
        if (run.started_cold) work.split.note_cold_start();
    }
    if (work.is_governed) governor_.end_chunk(run.device, run.timing.seconds, now_seconds());
    if (work.task->has_failed()) return;
    const bool is_measured = run.is_timed && run.launch.length_on_device == nullptr && !run.slices.empty();
    work.split.finished(run.slot, run.positions.size(), is_measured ? std::optional{run.timing.seconds} : std::nullopt,
                        now);
    if (!is_measured) return;
    // The CPU's curve is of its threads' work, which does not depend on how many of them were woken.
    const double seconds =
        run.device == cpu_device ? run.job.busy_seconds() / devices_.cpu().info().compute_units : run.timing.seconds;
    DeviceCosts& device = costs_.device(run.device);
    costs_.curve(*work.subject.kernel, run.device)
        .observe(work.amount_of(run.positions.size()), seconds * device.clock);
    if (run.device != cpu_device && run.is_undisturbed && run.launch.brief) {
        const double sample = std::clamp(now - run.issue_time - seconds, 0.0, longest_overhead_seconds);
        Estimate& overhead = device.overhead_seconds;
        work.split.candidate(run.slot).seconds_since_alone > 0 ? overhead.add_cold(sample) : overhead.add(sample);
    }
}

void Planner::observe(const TransferLog::Entry& copy) {
    if (copy.bytes < TransferLog::least_timed_bytes) return;
    const std::lock_guard lock{lock_};
    DeviceCosts& link = costs_.device(copy.device);
    Estimate& per_byte =
        copy.direction == Direction::to_host ? link.download_seconds_per_byte : link.upload_seconds_per_byte;
    per_byte.add(copy.timing.seconds / static_cast<double>(copy.bytes));
}

}  // namespace tandem::detail
