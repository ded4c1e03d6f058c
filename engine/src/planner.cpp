// How a dispatch gets its plan. learning.cpp has what is noted while that is carried out.

#include <tandem/engine/cutting.hpp>
#include <tandem/engine/locality.hpp>
#include <tandem/engine/planner.hpp>

#include <algorithm>
#include <string>

namespace tandem::detail {
namespace {

/// A shorter dispatch finds out about a new clock sooner than a sensor does.
constexpr double least_watched_seconds = 1e-3;
/// Checked mode cuts a dispatch into this many chunks, since a wrong footprint shows only at a chunk's edge.
constexpr double checked_chunks = 64;

/// Null if the device can run the task.
const char* objection_of(const Device& device, const Task& task) {
    const DeviceInfo& info = device.info();
    const KernelCode& code = *task.code();
    if (!device.can_run(code) && code.portable == nullptr && info.kind != DeviceKind::gpu)
        return "cannot run a native body";
    if (!device.can_run(code)) return "needs GPU code, which takes TANDEM_KERNEL and tandem_compile_kernels";
    if (info.kind != DeviceKind::cpu && needs_one_thread(task))
        return "cannot reduce into several bins in the same order each time";
    if (KernelSpec::of(task).scratch_bytes > info.max_scratch_bytes) return "has too little scratch memory";
    for (const TaskAccess& access : task.accesses) {
        const Placement placement = BufferState::of(access).storage.placement;
        if (placement == Placement::managed && !info.has_managed_memory) return "cannot reach managed memory";
        if (placement == Placement::system && !info.has_system_memory) return "cannot reach system memory";
    }
    return nullptr;
}

/// What a policy has answered, for the governor to repeat under the lock.
class Answer final : public Policy {
public:
    Answer(const Policy& policy, const Situation& situation, Split::Work slices, double now)
        : rebalances_(policy.rebalances()) {
        if (!rebalances_) split_.begin(slices, situation, policy, now);
    }

    const char* share(const Situation& /*situation*/, std::span<double> weights) const override {
        for (std::size_t slot = 0; slot < weights.size(); ++slot) weights[slot] = split_.planned_share(slot);
        return split_.reason();
    }
    bool rebalances() const override { return rebalances_; }

private:
    bool rebalances_;
    Split split_;
};

}  // namespace

void Planner::add_device(const DeviceInfo& info) {
    const std::lock_guard lock{lock_};
    costs_.add_device(info);
    governor_.add_device(info);
    if (const auto given = settings_.power.assumed.find(info.name); given != settings_.power.assumed.end())
        governor_.assume(info.id, given->second, true);
    watch_.add_device(info);
}

void Planner::with_models(const std::function<void(CostModel&, Governor&)>& function) {
    const std::lock_guard lock{lock_};
    function(costs_, governor_);
}

bool Planner::plan(Work& work, std::optional<DeviceId> chained_on) {
    complete(work.geometry, work.code->portable_body);
    work.is_governed = weighs_power(work.queue_settings().objective);
    work.is_resident = !work.is_governed && suits_resident_stream(work);
    const bool zero_copy = choose_serving(work);
    work.may_keep_plan =
        !work.is_governed && !zero_copy && work.options.policy == nullptr && !work.options.is_reproducible;
    work.renews_plan = false;
    if (work.is_resident) {
        give_all_to(work, work.queue_settings().resident_stream->device().id(), "its queue is resident");
        return true;
    }
    if (work.options.is_fused && !work.is_governed) {
        give_all_to(work, *work.options.devices.value_or(DeviceSet{cpu_device}).begin(), "only one device can run it");
        return true;
    }
    if (work.may_keep_plan && reuse_plan(work, chained_on)) return true;
    find_candidates(*work.task, work.candidates);
    if (work.candidates.empty()) refuse(*work.task);

    const bool has_choice = work.candidates.size() > 1;
    const double now = now_seconds();
    work.is_divisible = !work.options.is_fused && is_divisible(work);
    Situation situation{work.candidates, work.is_divisible};
    if (!estimate(work, zero_copy, chained_on, now, situation)) return false;

    const Policy& policy = **(work.options.policy != nullptr ? work.options.policy : &settings_.policy);
    // A governed split runs under the lock, where a footprint function cannot.
    work.is_weighed =
        has_choice && work.is_divisible && !work.is_governed && policy.rebalances() && can_be_weighed(work);
    // A policy that does not rebalance has its own mind, and is asked each time.
    work.may_keep_plan &= !has_choice || policy.rebalances();
    if (work.is_governed) {
        govern(work, situation, policy, now);
    } else {
        work.split.begin({work.geometry.slices(), granule_of(work)}, situation, policy, now);
        if (has_choice && work.split.planned_seconds() >= least_watched_seconds) watch_.watch_clocks();
    }
    return true;
}

void Planner::give_all_to(Work& work, DeviceId device, const char* reason, double seconds) const {
    work.subject = {};
    work.is_weighed = false;
    work.split.begin_whole(work.geometry.slices(),
                           {.device = device, .kind = devices_[device].info().kind, .alone_seconds = seconds}, reason);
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
    give_all_to(work, plan.device, plan.reason, plan.seconds);
    return true;
}

bool Planner::estimate(Work& work, bool zero_copy, std::optional<DeviceId> chained_on, double now,
                       Situation& situation) {
    std::vector<Candidate>& candidates = work.candidates;
    const Whereabouts whereabouts{work};
    bool has_followers = false;
    if (candidates.back().device != cpu_device && !chained_on)
        work.task->visit_successors([&](const Edge& edge) { has_followers |= edge.successor().is<Kernel>(); });

    const std::lock_guard lock{lock_};
    find_subject(work, zero_copy);
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
        Candidate& candidate = candidates[slot];
        const DeviceInfo& info = devices_[candidate.device].info();
        const Load& load = loads_[info.id];
        candidate.wait_seconds =
            load.dispatches > 0 && !is_urgent(*work.task) ? std::max(load.busy_until - now, 0.0) : 0;
        candidate.overhead_seconds = costs_.device(info.id).overhead(info.kind);
        candidate.saturating_share = std::min(1 / occupancy(work, info), 1.0);
        costs_.describe(work.subject, candidate);
        // The CPU's data comes over an accelerator's link. Without one among the candidates, there is nothing to weigh.
        if (const DeviceId link = info.id != cpu_device ? info.id : candidates.back().device; link != cpu_device)
            whereabouts.add_transfer_costs(slot, costs_.device(link), info.id != cpu_device ? info.memory_bytes : 0,
                                           candidate);
        if (settings_.is_checked)
            candidate.largest_chunk_share = std::min(candidate.largest_chunk_share, 1 / checked_chunks);
    }
    if (candidates.size() > 1) {
        if (std::ranges::all_of(candidates, &Candidate::on_trial)) return false;
        if (candidates.front().device == cpu_device) account_for_host_tasks(work, candidates.front());
        CostModel::describe(work.subject, situation);
        situation.exchange_seconds = whereabouts.exchange_seconds(costs_.device(candidates.back().device));
    }
    costs_.account_for_chains(candidates, chained_on, has_followers);
    return true;
}

void Planner::find_subject(Work& work, bool zero_copy) {
    KernelCosts& kernel = costs_.kernel(work.code, work.code->name);
    const SizeClass size = SizeClass::of(work.geometry.grid.size(), work.options.work_per_item, zero_copy);
    work.subject = {&kernel, &kernel.experiences[size], work.amount_of(work.geometry.slices())};
}

/// Host tasks are never interrupted, so a kernel gets the threads that they leave, and the one that waits for it.
void Planner::account_for_host_tasks(const Work& work, Candidate& cpu) {
    const int taken = workers_.occupied(runs_on_cpu_) - 1;
    if (taken <= 0) return;
    const std::optional<double> on_all = costs_.curve(*work.subject.kernel, cpu_device).seconds_for(work.subject.work);
    if (!on_all) return;
    const int threads = devices_.cpu().info().compute_units;
    const double on_the_rest = *on_all / costs_.device(cpu_device).clock * threads / std::max(threads - taken, 1);
    for (std::optional<double>* seconds : {&cpu.alone_seconds, &cpu.shared_seconds}) {
        if (*seconds) *seconds = std::max(**seconds, on_the_rest);
    }
}

void Planner::govern(Work& work, const Situation& situation, const Policy& policy, double now) {
    watch_.watch_energy();
    const Governor::Dispatch dispatch{.objective = work.queue_settings().objective,
                                      .counted = devices_.listed(),
                                      .subject = work.subject,
                                      .work = {work.geometry.slices(), granule_of(work)},
                                      .candidates = work.candidates,
                                      .situation = situation,
                                      .sharing_memory = sharing_memory(work)};
    const Answer answer{policy, situation, dispatch.work, now};
    const std::lock_guard lock{lock_};
    governor_.plan(dispatch, answer, now, work.split);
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
    if (!named && needs_one_thread(task)) allowed.insert(cpu_device);
    for (const DeviceId id : settings_.is_checked ? allowed : DeviceSet{}) {
        if (devices_[id].info().kind != DeviceKind::gpu) continue;
        allowed = allowed.without(id);  // GPU code has only some of the checks.
        allowed.insert(cpu_device);
    }
    return allowed;
}

void Planner::find_candidates(const Task& task, std::vector<Candidate>& found) const {
    const KernelOptions& options = options_of(task);
    found.clear();
    for (const DeviceId id : options.is_fused ? *options.devices : allowed_devices(task)) {
        if (options.is_fused || objection_of(devices_[id], task) == nullptr)
            found.push_back({id, devices_[id].info().kind});
    }
    if (options.is_reproducible && found.size() > 1) found = {found[found.front().device == cpu_device ? 1 : 0]};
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
    std::vector<Candidate> candidates;
    find_candidates(task, candidates);
    if (candidates.size() != 1 || candidates.front().device == cpu_device) return std::nullopt;
    return candidates.front().device;
}

Range Planner::likely_slices(Task& task, DeviceId device) {
    Work work;
    work.open(task);
    find_candidates(task, work.candidates);
    if (std::ranges::count(work.candidates, device, &Candidate::device) == 0) return {};
    if (work.candidates.size() == 1) return work.all_slices();
    const std::lock_guard lock{lock_};
    find_subject(work, false);
    const Experience::OnDevice& last = costs_.experience(work.subject, device);
    const auto slice_at = [&](double share) {
        return static_cast<Index>(share * static_cast<double>(work.all_slices().last));
    };
    return work.all_slices().intersection({slice_at(last.first_share), slice_at(last.last_share)});
}

}  // namespace tandem::detail
