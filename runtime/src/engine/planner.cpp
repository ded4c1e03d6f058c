#include "engine/planner.hpp"

#include <tandem/queues/error.hpp>

#include "engine/buffer_state.hpp"
#include "engine/cutting.hpp"
#include "engine/intake.hpp"
#include "engine/locality.hpp"
#include "power/monitor.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace tandem::detail {
namespace {

/// About the cost of waking a thread, or of a few GPU events.
constexpr double brief_seconds = 20e-6;
/// A shorter dispatch finds out about a new clock sooner than a sensor does.
constexpr double least_watched_seconds = 1e-3;
/// A longer wait for a brief kernel was for a sleeping thread, and says nothing of the device.
constexpr double longest_overhead_seconds = 50e-6;
/// Checked mode cuts a dispatch into this many chunks, since a wrong footprint shows only at a chunk's edge.
constexpr double checked_chunks = 64;

/// Moving this much takes longer than admitting a turn's packets.
constexpr Index least_costly_bytes = Index{4} << 20;

/// About what it takes to spread a job over threads that are awake, and to gather them again.
constexpr double fork_seconds = 15e-6;

double work_of(const Task& task, Index slices) {
    return static_cast<double>(slices * task.geometry.grid.slice_size()) * task.work_per_item;
}

/// Null if the device can run the task.
const char* objection_of(const Device& device, const Task& task) {
    const DeviceInfo& info = device.info();
    if (!device.can_run(*task.code) && task.code->portable == nullptr && info.kind != DeviceKind::gpu)
        return "cannot run a native body";
    if (!device.can_run(*task.code)) return "needs GPU code, which takes TANDEM_KERNEL and tandem_compile_kernels";
    if (task.geometry.scratch_bytes > info.max_scratch_bytes) return "has too little scratch memory";
    for (const TaskAccess& access : task.accesses) {
        const Placement placement = access.buffer->storage.placement;
        if (placement == Placement::managed && !info.has_managed_memory) return "cannot reach managed memory";
        if (placement == Placement::system && !info.has_system_memory) return "cannot reach system memory";
    }
    return nullptr;
}

}  // namespace

void Planner::add_device(const DeviceInfo& info) {
    costs_.add_device(info);
    governor_.add_device(info);
    if (const auto given = power_.assumed.find(info.name); given != power_.assumed.end())
        governor_.assume(info.id, given->second, true);
    monitor_.add_device(info);
    routines_.forget_all();
}

void Planner::note_clock(DeviceId device, double clock) {
    costs_.device(device).clock = clock;
    governor_.note_clock(device, clock, now_seconds());
}

bool Planner::plan(Task& task, std::optional<DeviceId> chained_on) {
    choose_workgroup(task.geometry, task.code->portable_body);
    task.is_governed = weighs_power(task.queue->objective);
    task.is_resident = !task.is_governed && suits_resident_stream(task);
    if (task.is_resident || (task.fused_on && !task.is_governed)) {
        const DeviceId device = task.fused_on ? *task.fused_on : task.queue->resident_stream->device().id();
        if (chained_on.value_or(device) != device) return false;
        choose_serving(task);
        task.routine_device = device;
        return true;
    }
    if (!task.is_governed && follow_routine(task, chained_on)) return true;
    find_candidates(task);
    if (candidates_.empty()) refuse(task);
    find_subject(task);

    const double now = now_seconds();
    Situation situation{candidates_, is_divisible(task)};
    for (Candidate& candidate : candidates_) estimate(task, candidate, situation.divisible, now);
    if (candidates_.size() > 1) {
        if (std::ranges::all_of(candidates_, &Candidate::on_trial)) return false;
        if (candidates_.front().device == cpu_device) account_for_host_tasks(task, candidates_.front());
        CostModel::describe(task.subject, situation);
        situation.exchange_seconds = exchange_seconds(task, costs_.device(candidates_.back().device));
    }
    const auto is_kernel = [](const Task::Edge& edge) { return edge.successor->kind == TaskKind::kernel; };
    costs_.account_for_chains(candidates_, chained_on, std::ranges::any_of(task.successors, is_kernel));
    const Policy& policy = task.policy ? *task.policy : *policy_;
    task.is_weighed = policy.rebalances() && candidates_.size() > 1 && situation.divisible && can_be_weighed(task);
    if (task.is_governed) {
        govern(task, situation, policy, now);
    } else {
        task.split.begin({task.geometry.grid.slices(), granule_of(task)}, situation, policy, now);
        if (candidates_.size() > 1 && task.split.planned_seconds() >= least_watched_seconds) monitor_.watch_clocks();
    }
    return true;
}

void Planner::govern(Task& task, const Situation& situation, const Policy& policy, double now) {
    monitor_.watch_energy();
    governor_.plan({.objective = task.queue->objective,
                    .counted = devices_.listed(),
                    .subject = task.subject,
                    .work = {task.geometry.grid.slices(), granule_of(task)},
                    .candidates = candidates_,
                    .situation = situation,
                    .sharing_memory = sharing_memory(task)},
                   policy, now, task.split);
}

DeviceSet Planner::sharing_memory(const Task& task) const {
    DeviceSet sharing;
    for (const DeviceId device : devices_.working()) {
        if (works_in_host_memory(task, memory_, device)) sharing.insert(device);
    }
    return sharing;
}

void Planner::wish_for_settings(const Task& task) {
    if (task.is_routine()) return monitor_.wish(task.routine_device, {});
    const Objective& objective = task.queue->objective;
    for (std::size_t slot = 0; slot < task.split.slots(); ++slot) {
        const DeviceId device = task.split.candidate(slot).device;
        const bool has_own_budget = (objective.budget_devices & devices_.listed()) == DeviceSet{device};
        monitor_.wish(
            device, {task.split.operation(slot).setting.clock, has_own_budget ? objective.budget_watts : std::nullopt});
    }
}

bool Planner::suits_resident_stream(const Task& task) const {
    const ResidentStream* stream = task.queue->resident_stream;
    if (stream == nullptr || task.policy || checked_) return false;
    const std::span kernels = task.queue->resident_code->kernels;
    return std::ranges::find(kernels, task.code) != kernels.end() &&
           allowed_devices(task).contains(stream->device().id()) && objection_of(stream->device(), task) == nullptr &&
           stream->accepts({.code = task.code,
                            .geometry = task.geometry,
                            .slices = {0, task.geometry.grid.slices()},
                            .binding_count = task.parameter_count()});
}

std::optional<DeviceId> Planner::only_accelerator(const Task& task) {
    find_candidates(task);
    if (candidates_.size() != 1 || candidates_.front().device == cpu_device) return std::nullopt;
    return candidates_.front().device;
}

bool Planner::follow_routine(Task& task, std::optional<DeviceId> chained_on) {
    Routines::Routine* routine = routines_.find(task);
    if (routine == nullptr || task.policy || task.is_reproducible ||
        !(routine->is_only_choice || chained_on == routine->device))
        return false;
    if (chained_on.value_or(routine->device) != routine->device || memory_.allocator().device(routine->device).fault())
        return false;
    if (choose_serving(task)) return false;
    task.renews_routine = routine->uses_left == 0;
    if (task.renews_routine) return false;
    --routine->uses_left;
    task.routine_device = routine->device;
    task.routine_seconds = routine->seconds;
    return true;
}

bool Planner::plan_chained(Task& task, DeviceId device) {
    try {
        if (!plan(task, device)) return false;
    } catch (...) {
        return false;
    }
    if (task.is_routine()) return true;
    const std::optional<std::size_t> slot = task.split.sole_slot();
    return slot && task.split.candidate(*slot).device == device;
}

DeviceSet Planner::allowed_devices(const Task& task) const {
    DeviceSet allowed = task.devices ? *task.devices & devices_.working() : devices_.listed();
    if (!checked_) return allowed;
    for (const DeviceId id : DeviceSet{allowed}) {
        if (devices_[id].info().kind != DeviceKind::gpu) continue;
        allowed = allowed.without(id);  // GPU code is compiled without the checks.
        allowed.insert(cpu_device);
    }
    return allowed;
}

void Planner::find_candidates(const Task& task) {
    candidates_.clear();
    if (task.fused_on) return candidates_.push_back({*task.fused_on, devices_[*task.fused_on].info().kind});
    for (const DeviceId id : allowed_devices(task)) {
        if (objection_of(devices_[id], task) == nullptr) candidates_.push_back({id, devices_[id].info().kind});
    }
    if (!task.is_reproducible || candidates_.size() < 2) return;
    candidates_ = {candidates_[candidates_.front().device == cpu_device ? 1 : 0]};
}

void Planner::refuse(const Task& task) const {
    std::string reasons;
    const auto add = [&](const std::string& reason) { reasons += (reasons.empty() ? "" : "; ") + reason; };
    for (const DeviceId id : allowed_devices(task)) {
        const DeviceInfo& info = devices_[id].info();
        add(info.name + " " + objection_of(devices_[id], task));
        if (task.geometry.scratch_bytes <= info.max_scratch_bytes) continue;
        reasons += " (" + std::to_string(info.max_scratch_bytes) + " bytes of scratch memory, not " +
                   std::to_string(task.geometry.scratch_bytes) + ")";
    }
    if (reasons.empty()) {
        add("none of the devices that it may use is there");
        for (const MissingDevice& missing : devices_.describe_missing()) add(missing.name + ": " + missing.reason);
    }
    throw Error("no device can run " + task.description() + ": " + reasons);
}

void Planner::find_subject(Task& task) {
    const Shape& grid = task.geometry.grid;
    KernelCosts& kernel = costs_.kernel(task.code, task.code->name);
    const SizeClass size = SizeClass::of(grid.size(), task.work_per_item, choose_serving(task));
    task.subject = {&kernel, &kernel.experiences[size], work_of(task, grid.slices())};
}

void Planner::estimate(const Task& task, Candidate& candidate, bool divisible, double now) {
    const Load& load = loads_[candidate.device];
    candidate.wait_seconds = load.dispatches > 0 && !task.is_urgent() ? std::max(load.busy_until - now, 0.0) : 0;
    candidate.overhead_seconds = costs_.device(candidate.device).overhead(candidate.kind);
    candidate.saturating_share = std::min(1 / occupancy(task, devices_[candidate.device].info()), 1.0);
    costs_.describe(task.subject, candidate);
    // The CPU's data comes over an accelerator's link. Without one among the candidates, there is nothing to weigh.
    const DeviceId link = candidate.device != cpu_device ? candidate.device : candidates_.back().device;
    if (link != cpu_device) add_transfer_costs(task, memory_, costs_.device(link), divisible, candidate);
    if (checked_) candidate.largest_chunk_share = std::min(candidate.largest_chunk_share, 1 / checked_chunks);
}

/// Host tasks are never interrupted, so a kernel gets the threads that they leave, and the one that waits for it.
void Planner::account_for_host_tasks(const Task& task, Candidate& cpu) {
    const int taken = host_tasks_ > 1 ? host_tasks_ - 1 - devices_.cpu().threads_asleep() : 0;
    if (taken <= 0) return;
    const std::optional<double> on_all = costs_.curve(*task.subject.kernel, cpu_device).seconds_for(task.subject.work);
    if (!on_all) return;
    const int threads = devices_.cpu().info().compute_units;
    const double on_the_rest = *on_all / costs_.device(cpu_device).clock * threads / std::max(threads - taken, 1);
    for (std::optional<double>* seconds : {&cpu.alone_seconds, &cpu.shared_seconds}) {
        if (*seconds) *seconds = std::max(**seconds, on_the_rest);
    }
}

void Planner::add_load(DeviceId device, double now, double seconds) {
    Load& load = loads_[device];
    load.busy_until = (load.dispatches++ > 0 ? std::max(load.busy_until, now) : now) + seconds;
}

double Planner::due_time() const {
    double due = 0;
    for (DeviceId device = cpu_device + 1; device < devices_.next_id(); ++device) {
        const Load& load = loads_[device];
        if (load.dispatches > 0 && (due == 0 || load.busy_until < due)) due = load.busy_until;
    }
    return due;
}

void Planner::note_start(Task& task) {
    note_layout(task, false);
    note_anchors(task);
    if (power_.may_set_clocks || power_.may_set_limits) wish_for_settings(task);
    if (task.is_routine()) {
        const bool is_idle = loads_[task.routine_device].dispatches == 0;
        return add_load(task.routine_device, is_idle ? now_seconds() : 0, task.routine_seconds);
    }
    const Split& split = task.split;
    if (!task.is_governed) costs_.note_start(task.subject, split);
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        const Candidate& candidate = split.candidate(slot);
        if (split.planned_share(slot) == 0) continue;
        const double seconds = candidate.seconds_for(split.planned_share(slot), candidate.shared_seconds.value_or(0)) -
                               candidate.wait_seconds;
        // A job that cannot use all of the CPU's threads leaves the others to the next.
        const double used = candidate.device == cpu_device ? std::min(occupancy(task, devices_.cpu().info()), 1.0) : 1;
        add_load(candidate.device, split.start_time(), seconds * used);
    }
}

void Planner::note_end(Task& task) {
    if (task.is_routine()) {
        --loads_[task.routine_device].dispatches;
        return;
    }
    const Split& split = task.split;
    if (!task.is_governed) {
        const double seconds = split.sole_slot() ? 0 : now_seconds() - split.start_time();
        costs_.note_end(task.subject, split, task.failure ? std::nullopt : std::optional{seconds});
    } else if (!task.failure) {
        governor_.note_end(task.subject, split, sharing_memory(task), now_seconds());
    }
    if (split.needs_reviews()) note_layout(task, true);
    for (std::size_t slot = 0; slot < split.slots(); ++slot) {
        if (split.planned_share(slot) > 0) --loads_[split.candidate(slot).device].dispatches;
    }
}

bool Planner::may_need_upload(const TaskAccess& access) const {
    const BufferState& buffer = *access.buffer;
    if (!access.fetches_values() || access.awaits_writer || buffer.is_list) return false;
    return std::ranges::any_of(devices_.accelerators(), [&](const auto& device) {
        return !buffer.storage.is_valid(buffer.bytes_of(access.ordered_elements), device->id());
    });
}

bool Planner::hinges_on_reuse(const Task& task) const {
    const auto is_costly = [&](const TaskAccess& access) {
        return access.buffer->storage.bytes >= least_costly_bytes && may_need_upload(access);
    };
    return devices_.listed().contains(cpu_device) && std::ranges::any_of(task.accesses, is_costly);
}

void Planner::prefetch(Task& task) {
    const auto is_worth_fetching = [&](const TaskAccess& access) { return may_need_upload(access); };
    const Shape& grid = task.geometry.grid;
    if (devices_.accelerators().empty() || grid.size() == 0 || std::ranges::none_of(task.accesses, is_worth_fetching))
        return;
    find_candidates(task);
    find_subject(task);
    Allocator& allocator = memory_.allocator();
    for (const Candidate& candidate : candidates_) {
        const DeviceId device = candidate.device;
        // Fetching ahead must not crowd out what is needed sooner.
        if (device == cpu_device || allocator.free_bytes(device) < devices_[device].info().memory_bytes / 2) continue;
        const Experience::OnDevice& last = costs_.experience(task.subject, device);
        const auto slice_at = [&](double share) {
            return static_cast<Index>(share * static_cast<double>(grid.slices()));
        };
        const Range all{0, grid.slices()};
        const Range slices =
            candidates_.size() == 1 ? all : all.intersection({slice_at(last.first_share), slice_at(last.last_share)});
        for (const TaskAccess& access : task.accesses) {
            if (slices.empty() || !is_worth_fetching(access) || access.from_host) continue;
            BufferState& buffer = *access.buffer;
            memory_.prefetch(buffer.storage, buffer.bytes_of(access.footprint.of({grid, slices}, buffer.shape)),
                             device);
        }
    }
}

void Planner::forecast(Run& run) {
    const Task& task = *run.task;
    if (task.is_routine()) {
        run.launch.brief = true;
        run.timing.seconds = task.routine_seconds;
        return;
    }
    CostCurve& curve = costs_.curve(*task.subject.kernel, run.device);
    const double work = work_of(task, run.positions.size());
    std::optional<double> seconds = curve.seconds_for(work);
    if (seconds) *seconds /= costs_.device(run.device).clock;
    const int threads = run.device == cpu_device ? devices_.cpu().info().compute_units : 1;
    run.launch.brief = seconds && *seconds * threads < brief_seconds;
    run.timing.seconds = seconds.value_or(0);
    if (task.is_governed) {
        const Operation& operation = task.split.operation(run.slot);
        run.threads = std::max(static_cast<int>(std::lround(operation.setting.units * threads)), 1);
        run.is_timed = run.is_governed = true;
        return governor_.begin_chunk(run.device, operation, now_seconds());
    }
    const bool is_known = task.split.sole_slot() && costs_.experience(task.subject, run.device).alone.is_settled();
    run.is_timed |= run.device == cpu_device || !is_known || task.renews_routine || curve.should_time(work);

    // A policy that does not rebalance has its own mind, and is asked each time.
    const bool is_only_choice = task.split.slots() == 1;
    const bool may_repeat = !task.policy && !task.is_reproducible && (is_only_choice || policy_->rebalances());
    const bool is_whole = run.slices.size() == task.geometry.grid.slices();
    if (run.device != cpu_device && run.launch.brief && is_known && is_whole && may_repeat) {
        routines_.remember(task, run.device, is_only_choice, *seconds);
    }
}

double Planner::cpu_seconds(const Run& run) {
    const Index threads = std::min<Index>(run.threads, run.launch.units(run.launch.code->cpu_body));
    const double spread_seconds = run.busy_seconds() / static_cast<double>(threads);
    // Among other jobs, the time on the clock would count theirs too.
    if (!run.is_undisturbed || run.is_governed) return spread_seconds;
    const double clock_seconds = run.end_time - run.issue_time;
    // A brief job has one thread, whose waking says nothing of the job.
    if (run.launch.brief) return std::min(clock_seconds, run.busy_seconds());
    const Split& split = run.task->split;
    if (!split.sole_slot()) return clock_seconds;
    // A trial finds the threads asleep. If the CPU were chosen, they would not be.
    const Candidate& cpu = split.candidate(run.slot);
    const bool is_trial = cpu.seconds_since_alone > 0 || !cpu.alone_seconds;
    return is_trial ? std::min(clock_seconds, spread_seconds + fork_seconds) : clock_seconds;
}

void Planner::observe(const Run& run, double now) {
    Task& task = *run.task;
    if (task.is_routine()) return;
    if (run.device == cpu_device && run.started_cold()) task.split.note_cold_start();
    const bool is_measured = run.is_timed && run.launch.length_on_device == nullptr && !run.slices.empty();
    task.split.finished(run.slot, run.positions.size(), is_measured ? std::optional{run.timing.seconds} : std::nullopt,
                        now);
    if (!is_measured) return;
    // The CPU's curve is of its threads' work, which does not depend on how many of them were woken.
    const double seconds =
        run.device == cpu_device ? run.busy_seconds() / devices_.cpu().info().compute_units : run.timing.seconds;
    costs_.curve(*task.subject.kernel, run.device)
        .observe(work_of(task, run.positions.size()), seconds * costs_.device(run.device).clock);
    if (run.device != cpu_device && run.is_undisturbed && run.launch.brief) {
        Estimate& overhead = costs_.device(run.device).overhead_seconds;
        const double sample = std::clamp(now - run.issue_time - seconds, 0.0, longest_overhead_seconds);
        task.split.candidate(run.slot).seconds_since_alone > 0 ? overhead.add_cold(sample) : overhead.add(sample);
    }
}

void Planner::observe(const TransferLog::Entry& copy) {
    if (copy.bytes < TransferLog::least_timed_bytes) return;
    DeviceCosts& link = costs_.device(copy.device);
    Estimate& per_byte =
        copy.direction == Direction::to_host ? link.download_seconds_per_byte : link.upload_seconds_per_byte;
    per_byte.add(copy.timing.seconds / static_cast<double>(copy.bytes));
}

}  // namespace tandem::detail
