// How a dispatch gets its plan. learning.cpp has what is noted while that is carried out.

#include <tandem/devices/late_code.hpp>
#include <tandem/engine/cutting.hpp>
#include <tandem/engine/locality.hpp>
#include <tandem/engine/planner.hpp>
#include <tandem/engine/tiling.hpp>

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// Checked mode cuts a dispatch into this many chunks, since a wrong footprint shows only at a chunk's edge.
constexpr double checked_chunks = 64;

/// Null if the device can run the task.
const char* objection_of(const Device& device, const Task& task) {
    const DeviceInfo& info = device.info();
    const KernelCode& code = *task.code();
    if (!device.can_run(code) && code.portable == nullptr && info.kind != DeviceKind::gpu)
        return "cannot run a native body";
    if (!device.can_run(code)) return "needs GPU code, which takes TANDEM_KERNEL and tandem_compile_kernels";
    if (info.kind != DeviceKind::cpu && code.is_serial) return "cannot run items one after the other";
    if (code.late != nullptr && code.late->state_for(info) != LateCode::State::ready) return "has no code for it";
    if (info.kind != DeviceKind::cpu && needs_one_thread(task))
        return "cannot reduce into several bins in the same order each time";
    if (KernelSpec::of(task).scratch_bytes > info.max_scratch_bytes) return "has too little scratch memory";
    for (const TaskAccess& access : task.accesses) {
        BufferState& buffer = BufferState::of(access);
        const Placement placement = buffer.storage.placement;
        if (info.remapped && !buffer.memory.can_serve(buffer.storage, info.id)) return foreign_pages_objection;
        if (placement == Placement::managed && !info.has_managed_memory) return "cannot reach managed memory";
        if (placement == Placement::system && !info.has_system_memory) return "cannot reach system memory";
    }
    return nullptr;
}

}  // namespace

void Planner::add_device(const DeviceInfo& info) {
    const std::lock_guard lock{lock_};
    scheduler_.add_device(info);
    if (const auto given = settings_.power.assumed.find(info.name); given != settings_.power.assumed.end())
        scheduler_.governor.assume(info.id, given->second, true);
    watch_.add_device(info);
}

void Planner::with_models(const std::function<void(CostModel&, Governor&)>& function) {
    const std::lock_guard lock{lock_};
    function(scheduler_.costs, scheduler_.governor);
}

void Planner::with_trials(const std::function<void(TrialBudget&)>& function) {
    const std::lock_guard lock{lock_};
    function(scheduler_.trials);
}

void Planner::plan(Work& work, std::optional<DeviceId> chained_on) {
    complete(work.geometry, work.code->portable_body);
    const bool is_governed = weighs_power(work.queue_settings().objective);
    work.is_resident = !is_governed && suits_resident_stream(work);
    const bool zero_copy = choose_serving(work);
    work.may_keep_plan = !is_governed && !zero_copy && work.options.policy == nullptr && !work.options.is_reproducible;
    work.renews_plan = false;
    if (work.is_resident)
        return give_all_to(work, work.queue_settings().resident_stream->device().id(), "its queue is resident");
    if (work.options.is_fused && !is_governed)
        return give_all_to(work, *work.options.devices.value_or(DeviceSet{cpu_device}).begin(),
                           "only one device can run it");
    if (work.may_keep_plan && reuse_plan(work, chained_on)) return;

    work.known_arrivals = arrivals(work);
    work.is_divisible = is_divisible(work);
    Eligibles eligibles;
    Facts facts = describe(work, eligibles);
    const Whereabouts whereabouts{work, facts};
    facts.has_zero_copy = zero_copy;
    facts.chained_on = chained_on;
    if (eligibles.back().device != cpu_device && !chained_on)
        work.task->visit_successors([&](const Edge& edge) { facts.has_followers |= edge.successor().is<Kernel>(); });
    if (is_governed) {
        watch_.watch_energy();
        facts.sharing_memory = sharing_memory(work);
    }

    Plan& plan = work.plan;
    const bool has_choice = eligibles.size() > 1;
    const double now = now_seconds();
    {
        const std::lock_guard lock{lock_};
        // A kernel gets the threads that host tasks leave, and the one that waits for it.
        const int threads = devices_.cpu().info().compute_units;
        const int taken = has_choice ? std::clamp(workers_.occupied(runs_on_cpu_) - 1, 0, threads - 1) : 0;
        facts.free_cpu = static_cast<double>(threads - taken) / threads;
        scheduler_.assess(facts, now, plan);
    }
    if (has_choice && !is_governed && !settings_.is_checked) count_rows(work, chained_on);
    Scheduler::ask(facts, policy_of(work.options), plan);
    {
        const std::lock_guard lock{lock_};
        scheduler_.decide(facts, now, plan);
    }
    // A governed split runs under the lock, where a footprint function cannot.
    work.is_weighed = has_choice && work.is_divisible && !is_governed && plan.rebalances && can_be_weighed(work);
    // A policy that does not rebalance has its own mind, and is asked each time.
    work.may_keep_plan &= !has_choice || plan.rebalances;
    // A shorter dispatch finds out about a new clock sooner than a sensor does.
    if (has_choice && plan.split.planned_seconds() >= tuning::patience * tuning::short_seconds) watch_.watch_clocks();
}

/// Data that does not fit in a device passes through it once for a whole row of kernels.
void Planner::count_rows(Work& work, std::optional<DeviceId> chained_on) const {
    for (Candidate& candidate : work.plan.candidates) {
        if (candidate.fitting_share == 1 || (chained_on && chained_on != candidate.device)) continue;
        // Ahead of its turn it can only join a row, whose data passes anyway.
        const std::size_t followers =
            chained_on ? Tiling::most_followers
                       : Tiling{work, devices_[candidate.device].info(), candidate}.followers().size();
        candidate.kernels_per_pass = static_cast<int>(followers) + 1;
    }
}

void Planner::admit_new_devices(Work& work) {
    const int arrived = arrivals(work);
    if (work.plan.is_governed || std::exchange(work.known_arrivals, arrived) == arrived) return;
    Eligibles eligibles;
    Facts facts = describe(work, eligibles);
    const Whereabouts whereabouts{work, facts};
    const std::lock_guard lock{lock_};
    scheduler_.admit(facts, now_seconds(), work.plan);
}

/// All but what depends on its data, on other tasks and on the moment. Throws Error if no device can run it.
Facts Planner::describe(const Work& work, Eligibles& eligibles) const {
    for (const DeviceId id : eligible_devices(*work.task))
        eligibles.push_back({id, occupancy(work, devices_[id].info()), settings_.is_checked ? 1 / checked_chunks : 1});
    if (eligibles.empty()) refuse(*work.task);
    // Bodies for particular devices need not divide the work of a whole buffer in the same way.
    const bool has_one_body = work.code->cpu_body == work.code->portable_body && work.code->native == nullptr;
    const bool can_hand_over = !work.is_divisible && has_one_body && can_take_turns(work) && expects_devices(work);
    return {.kernel = work.code,
            .name = work.code->name,
            .items = work.geometry.grid.size(),
            .work_per_item = work.options.work_per_item,
            .work = {work.geometry.slices(), granule_of(work), can_hand_over, expects_devices(work)},
            .is_divisible = work.is_divisible,
            .is_native = work.code->native != nullptr,
            .is_urgent = is_urgent(*work.task),
            .devices = {eligibles.data(), eligibles.size()},
            .objective = work.queue_settings().objective,
            .counted = devices_.listed()};
}

/// Whether a device that has not started, or has no code yet, might run it.
bool Planner::expects_devices(const Work& work) const {
    if (settings_.is_checked || work.code->is_serial || work.options.devices == DeviceSet{cpu_device}) return false;
    if (work.code->late != nullptr) {
        for (const DeviceId id : allowed_devices(*work.task).without(cpu_device)) {
            if (work.code->late->state_for(devices_[id].info()) == LateCode::State::pending) return true;
        }
    }
    return starter_.could_run(*work.code);
}

/// It rises whenever another device may have become able to run it.
int Planner::arrivals(const Work& work) const {
    return devices_.next_id() + (work.code->late != nullptr ? work.code->late->ended() : 0);
}

std::string Planner::await_code(const Task& task) const {
    LateCode& code = *task.code()->late;
    const KernelOptions& options = options_of(task);
    const bool takes_latecomers = !options.is_reproducible && policy_of(options).rebalances();
    while (true) {
        const int ended = code.ended();
        bool is_ready = false;
        bool is_pending = false;
        std::string lack;
        std::string_view refusal;
        for (const DeviceId id : allowed_devices(task)) {
            const DeviceInfo& info = devices_[id].info();
            const LateCode::State state = code.state_for(info);
            is_ready |= state == LateCode::State::ready;
            is_pending |= state == LateCode::State::pending;
            if (state == LateCode::State::unavailable && lack.empty()) lack = code.outcome_for(info);
            if (state == LateCode::State::refused && refusal.empty()) refusal = code.outcome_for(info);
        }
        if (is_ready && (takes_latecomers || !is_pending)) return {};
        if (!is_pending && !refusal.empty()) throw UsageError(std::string{refusal});
        if (!is_pending) return lack;
        code.await_more_than(ended);
    }
}

void Planner::give_all_to(Work& work, DeviceId device, const char* reason, double seconds,
                          double advantage_seconds) const {
    work.is_weighed = false;
    work.plan.give_all(work.geometry.slices(),
                       {.device = device, .kind = devices_[device].info().kind, .alone_seconds = seconds}, reason,
                       advantage_seconds);
}

Planner::KeptPlan::Kind Planner::kind_of(const Work& work) const {
    return {work.code, work.geometry.grid.size(), work.geometry.scratch_bytes, work.options.work_per_item,
            allowed_devices(*work.task)};
}

Planner::KeptPlan& Planner::kept_plan_for(const KeptPlan::Kind& kind) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return kept_plans_[(reinterpret_cast<std::uintptr_t>(kind.code) + kind.items) * golden_ratio >> 56];
}

bool Planner::reuse_plan(Work& work, std::optional<DeviceId> chained_on) {
    const KeptPlan::Kind kind = kind_of(work);
    const std::lock_guard lock{lock_};
    KeptPlan& plan = kept_plan_for(kind);
    if (plan.kind != kind || !(plan.is_only_choice || chained_on == plan.device)) return false;
    work.renews_plan = plan.uses_left == 0;
    if (work.renews_plan) return false;
    --plan.uses_left;
    give_all_to(work, plan.device, plan.reason, plan.seconds, plan.advantage_seconds);
    return true;
}

bool Planner::suits_resident_stream(const Work& work) const {
    const QueueSettings& queue = work.queue_settings();
    const ResidentStream* stream = queue.resident_stream;
    if (stream == nullptr || work.options.policy != nullptr || settings_.is_checked) return false;
    return std::ranges::count(queue.resident_code->kernels, work.code) > 0 &&
           allowed_devices(*work.task).contains(stream->device().id()) &&
           objection_of(stream->device(), *work.task) == nullptr &&
           stream->accepts({.code = work.code,
                            .geometry = work.geometry,
                            .slices = work.all_slices(),
                            .binding_count = static_cast<int>(work.parameters().size())});
}

DeviceSet Planner::allowed_devices(const Task& task) const {
    const std::optional<DeviceSet>& named = options_of(task).devices;
    DeviceSet allowed = named ? *named & devices_.working() : devices_.listed();
    if (!named && needs_one_thread(task)) allowed = {cpu_device};
    for (const DeviceId id : settings_.is_checked ? allowed : DeviceSet{}) {
        if (devices_[id].info().kind != DeviceKind::gpu) continue;
        allowed = allowed.without(id);  // GPU code has only some of the checks.
        allowed.insert(cpu_device);
    }
    return allowed;
}

DeviceSet Planner::eligible_devices(const Task& task) const {
    const KernelOptions& options = options_of(task);
    if (options.is_fused) return options.devices.value_or(DeviceSet{});
    DeviceSet found;
    for (const DeviceId id : allowed_devices(task)) {
        if (objection_of(devices_[id], task) == nullptr) found.insert(id);
    }
    const DeviceSet accelerators = found.without(cpu_device);
    return options.is_reproducible && !accelerators.empty() ? DeviceSet{*accelerators.begin()} : found;
}

void Planner::refuse(const Task& task) const {
    std::string reasons;
    const auto add = [&](const std::string& reason) { reasons += (reasons.empty() ? "" : "; ") + reason; };
    for (const DeviceId id : allowed_devices(task)) {
        const DeviceInfo& info = devices_[id].info();
        const char* objection = objection_of(devices_[id], task);
        add(info.name + " " + (objection != nullptr ? objection : "has only just started"));
        if (const Index scratch_bytes = KernelSpec::of(task).scratch_bytes; scratch_bytes > info.max_scratch_bytes)
            reasons += " (" + std::to_string(info.max_scratch_bytes) + " bytes of scratch memory, not " +
                       std::to_string(scratch_bytes) + ")";
    }
    if (reasons.empty()) {
        add("none of the devices that it may use is there");
        for (const MissingDevice& missing : devices_.describe_missing()) add(missing.name + ": " + missing.reason);
    }
    throw Error("no device can run " + task.description() + ": " + reasons);
}

std::optional<DeviceId> Planner::only_accelerator(const Task& task) const {
    const DeviceSet eligible = eligible_devices(task);
    const DeviceId first = eligible.empty() ? cpu_device : *eligible.begin();
    return first != cpu_device && eligible == DeviceSet{first} ? std::optional{first} : std::nullopt;
}

Range Planner::likely_slices(Task& task, DeviceId device) {
    const DeviceSet eligible = eligible_devices(task);
    if (!eligible.contains(device)) return {};
    const Geometry geometry = KernelSpec::of(task).geometry();
    const Range all{0, geometry.slices()};
    if (eligible == DeviceSet{device}) return all;
    const std::lock_guard lock{lock_};
    return scheduler_.likely_slices({.kernel = task.code(),
                                     .name = task.code()->name,
                                     .items = geometry.grid.size(),
                                     .work_per_item = options_of(task).work_per_item,
                                     .work = {all.last, 1}},
                                    device);
}

}  // namespace tandem::detail
