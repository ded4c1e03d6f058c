// What each device would cost for a dispatch. scheduler.cpp has what is decided from that.

#include <tandem/scheduler/scheduler.hpp>
#include <tandem/scheduler/transfer_costs.hpp>

#include <algorithm>

namespace tandem::detail {
namespace {

Candidate candidate_for(const Facts& facts, const Eligible& eligible, const DeviceCosts& device) {
    const bool is_library_call = facts.is_native && device.kind == DeviceKind::gpu;
    return {.device = eligible.device,
            .kind = device.kind,
            .overhead_seconds = device.overhead(),
            .saturating_share = std::min(1 / eligible.occupancy, 1.0),
            .largest_chunk_share = eligible.largest_chunk_share,
            .speed = device.peaks.operations_per_second * device.clock *
                     (is_library_call ? 1 : std::min(eligible.occupancy, 1.0))};
}

/// The bytes that it is sure to touch. Of a buffer that its items look things up in, each may take just a cache line.
double touched_bytes(const Facts& facts) {
    constexpr double line_bytes = 64;
    const auto items = static_cast<double>(facts.items);
    double bytes = 0;
    for (const Operand& operand : facts.operands) {
        const auto all = static_cast<double>(operand.bytes());
        bytes += operand.follows_chunk || facts.is_native ? all : std::min(all, items * line_bytes);
    }
    return bytes;
}

/// Sets the times of a device that has measurements, and what may be hoped of it.
void describe_measured(const Experience::OnDevice& seen, double time, double scale, Candidate& candidate,
                       Candidate& hope) {
    const Estimate& alone = seen.alone.value() ? seen.alone : seen.shared;
    const Estimate& shared = seen.shared.value() ? seen.shared : seen.alone;
    candidate.alone_seconds = alone.value().value_or(0) * scale;
    candidate.shared_seconds = shared.value().value_or(0) * scale;
    hope.shared_seconds = shared.hope(time) * scale;
    // A split says something of a device alone, but there the others held it up, or it had the costly items.
    const double by_split = *hope.shared_seconds / tuning::change_factor;
    hope.alone_seconds =
        seen.alone.value() ? std::clamp(by_split, alone.hope(time) * scale, *candidate.alone_seconds) : by_split;
}

/// It may have to wait for more, but it would compute so much sooner.
double advantage_of(std::span<const Candidate> candidates) {
    double seconds[2] = {never, never};
    for (const Candidate& one : candidates) {
        double& least = seconds[one.kind == DeviceKind::cpu ? 0 : 1];
        least = std::min(least, one.overhead_seconds + one.alone_seconds.value_or(0));
    }
    return seconds[0] - seconds[1];
}

}  // namespace

void Scheduler::estimate_computing(const Facts& facts, Plan& plan) const {
    const auto& [kernel, experience, amount] = plan.subject;
    const auto set = [&](std::size_t slot, double seconds, double doubt) {
        plan.candidates[slot].alone_seconds = plan.candidates[slot].shared_seconds = seconds;
        plan.hopes[slot].alone_seconds = plan.hopes[slot].shared_seconds =
            seconds / doubt / doubt_since(0, experience->seconds);
    };
    // What the kernel would take at one operation a second. Without a measurement, its bytes and items must tell.
    const double bytes = touched_bytes(facts);
    double operations = never;
    for (std::size_t slot = 0; slot < plan.candidates.size(); ++slot) {
        Candidate& candidate = plan.candidates[slot];
        const Experience::OnDevice& seen = costs.experience(plan.subject, candidate.device);
        const double clock = costs.device(candidate.device).clock;
        candidate.measurements = static_cast<int>(seen.alone.samples().size() + seen.shared.samples().size());
        if (candidate.measurements > 0) {
            describe_measured(seen, experience->seconds, amount / clock, candidate, plan.hopes[slot]);
        } else if (const auto seconds = costs.curve(*kernel, candidate.device)
                                            .seconds_for(amount, amount / facts.devices[slot].occupancy)) {
            set(slot, *seconds / clock, tuning::cold_factor);
            candidate.measurements = 1;
        }
        operations = std::min(operations, candidate.alone_seconds.value_or(never) * candidate.speed);
    }
    if (operations == never) operations = tuning::guess_factor * (bytes + amount);
    for (std::size_t slot = 0; slot < plan.candidates.size(); ++slot) {
        const Candidate& candidate = plan.candidates[slot];
        const double of_memory = bytes / costs.device(candidate.device).peaks.bytes_per_second;
        if (candidate.measurements == 0)
            set(slot, std::max(operations / candidate.speed, of_memory), tuning::guess_factor);
    }
    if (facts.free_cpu == 1 || plan.candidates.front().device != cpu_device) return;
    // Host tasks are never interrupted, so a kernel gets the threads that they leave.
    const double on_the_rest = costs.curve(*kernel, cpu_device).seconds_for(amount).value_or(0) /
                               costs.device(cpu_device).clock / facts.free_cpu;
    for (Candidate* cpu : {&plan.candidates.front(), &plan.hopes.front()}) {
        for (std::optional<double>* seconds : {&cpu->alone_seconds, &cpu->shared_seconds})
            *seconds = std::max(seconds->value_or(0), on_the_rest);
    }
}

/// Takes off the latency that an accelerator hides behind the kernels that it has already, or that follow.
void Scheduler::account_for_chains(const Facts& facts, std::span<Candidate> candidates) const {
    for (Candidate& candidate : candidates) {
        if (facts.chained_on ? candidate.device != facts.chained_on : !facts.has_followers) continue;
        const double latency = costs.device(candidate.device).overhead();
        candidate.overhead_seconds -= std::max(latency - hardware::chained_launch_seconds, 0.0);
        // Any other device would have to wait for the predecessors, and then hear of them.
        for (Candidate& other : facts.chained_on ? candidates : std::span<Candidate>{}) {
            if (&other != &candidate)
                other.wait_seconds = std::max(other.wait_seconds, candidate.wait_seconds + latency);
        }
    }
}

void Scheduler::assess(const Facts& facts, double now, Plan& plan) {
    KernelCosts& kernel = costs.kernel(facts.kernel, facts.name);
    plan.subject = {&kernel, &kernel.experiences[SizeClass::of(facts.items, facts.work_per_item, facts.has_zero_copy)],
                    facts.amount()};
    std::vector<Candidate>& candidates = plan.candidates;
    candidates.clear();
    for (const Eligible& eligible : facts.devices) {
        const Load& load = loads_[eligible.device];
        candidates.push_back(candidate_for(facts, eligible, costs.device(eligible.device)));
        candidates.back().wait_seconds =
            !load.is_idle() && !facts.is_urgent ? std::max(load.busy_until() - now, 0.0) : 0;
    }
    plan.hopes.resize(candidates.size());
    estimate_computing(facts, plan);
    account_for_chains(facts, candidates);
    plan.advantage_seconds = advantage_of(candidates);
    plan.foresight.reset();
    if (facts.work.expects_devices && candidates.front().device == cpu_device)
        plan.foresight = foresee(facts, candidates.front());

    // The CPU's data comes over an accelerator's link. Without one, there is nothing to weigh.
    const DeviceId last = candidates.back().device;
    for (std::size_t slot = 0; slot < candidates.size() && last != cpu_device; ++slot) {
        Candidate& candidate = candidates[slot];
        TransferCosts transfers{candidate, costs.device(candidate.device != cpu_device ? candidate.device : last),
                                facts.is_divisible, plan.advantage_seconds};
        for (std::size_t number = 0; number < facts.operands.size(); ++number)
            transfers.add(facts.operands[number], facts.places[number * candidates.size() + slot]);
        transfers.conclude();
    }
    // One sample is no reason to give splitting up: early runs pin and allocate.
    const Estimate& factor = plan.subject.experience->split_factor;
    plan.situation = {candidates,
                      facts.is_divisible && divide_up(facts.work.slices, facts.work.granule) >= std::ssize(candidates),
                      exchange_seconds(facts.operands, costs.device(last)),
                      factor.samples().size() > 1 ? factor.value().value_or(1) : 1,
                      facts.chained_on ? std::ranges::min(candidates, {}, &Candidate::wait_seconds).wait_seconds : 0};
}

Foresight Scheduler::foresee(const Facts& facts, const Candidate& cpu) const {
    static const DeviceInfo gpu = hardware::typical_gpu();
    DeviceCosts device;
    device.set_make(gpu);
    Candidate candidate =
        candidate_for(facts, {gpu.id, hardware::occupancy(gpu.kind, gpu.compute_units, facts.items)}, device);
    TransferCosts transfers{candidate, device, facts.is_divisible, never};
    for (const Operand& operand : facts.operands) transfers.add(operand, {false, operand.bytes()});
    transfers.conclude();
    const double of_memory = touched_bytes(facts) / costs.device(cpu_device).peaks.bytes_per_second;
    return {candidate, cpu.speed, tuning::guess_factor * of_memory + tuning::chunk_seconds};
}

}  // namespace tandem::detail
