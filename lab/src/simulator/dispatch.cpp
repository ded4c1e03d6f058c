#include "simulator/dispatch.hpp"

#include "platform/defaults.hpp"
#include "simulator/constants.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

using namespace detail;

/// All but what depends on its devices, its data and the other steps.
Facts facts_of(const World& world, const Workload::Step& step) {
    return {.kernel = &world.kernels[step.kernel],
            .items = step.items,
            .work_per_item = step.work / static_cast<double>(step.items),
            .work = {step.slices, step.granule},
            .is_divisible = step.divisible,
            .objective = world.options.objective,
            .counted = world.options.devices};
}

Range footprint_of(const Workload::Step& step, const Workload::Access& access, Range slices) {
    const auto all = static_cast<double>(step.slices);
    return lab::footprint_of(access, static_cast<double>(slices.first) / all, static_cast<double>(slices.last) / all);
}

}  // namespace

template <class Function>
void Dispatch::with_facts(Function function) const {
    const DeviceSet able = world_.devices_for(step_);
    std::vector<Eligible> devices;
    for (const DeviceId id : world_.have_gpus_started() ? able : DeviceSet{cpu_device}) {
        const DeviceInfo& device = world_.devices[id];
        devices.push_back({id, hardware::occupancy(device.kind, device.compute_units,
                                                   id == cpu_device ? step_.cpu_pieces : step_.items)});
    }
    std::vector<Operand> operands;
    std::vector<Place> places;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        const Whereabouts& buffer = world_.buffers[access.buffer];
        operands.push_back(buffer.operand(access, world_.devices[devices.back().device]));
        for (const Eligible& eligible : devices) {
            const DeviceId memory = home(index, eligible.device);
            places.push_back({memory == cpu_device, buffer.missing_bytes(access.bytes, memory),
                              buffer.habits.written_share(eligible.device)});
        }
    }
    Facts facts = facts_of(world_, step_);
    facts.work.expects_devices = !world_.have_gpus_started() && able != DeviceSet{cpu_device};
    facts.devices = devices;
    facts.operands = operands;
    facts.places = places;
    if (chain_.behind != cpu_device) facts.chained_on = chain_.behind;
    facts.has_followers = chain_.has_followers;
    facts.sharing_memory = sharing_memory_;
    function(facts);
}

Dispatch::Dispatch(World& world, const Workload::Kernel& kernel, const Workload::Step& step, const StepCost& cost,
                   Chain chain)
    : world_(world), kernel_(kernel), step_(step), cost_(cost), chain_(chain), homes_(step.accesses.size()) {
    if (const auto& relief = world.options.relief; relief && (relief->kernel.empty() || relief->kernel == kernel.name))
        relief_ = relief->bound;
    for (const DeviceInfo& gpu : std::span{world.devices}.subspan(1)) choose_homes(gpu);
    with_facts(
        [&](const Facts& facts) { world.scheduler.plan(facts, *world.options.policy, world.hardware.now(), plan_); });
    world.scheduler.note_start(plan_);
    for (std::size_t slot = 0; slot < split_.slots(); ++slot) {
        if (world.options.may_set_clocks && split_.planned_share(slot) > 0)
            world.hardware.set_clock(split_.candidate(slot).device, split_.operation(slot).setting.clock);
    }
    world.read_sensors();
    for (const Workload::Access& access : step.accesses) {
        Whereabouts& buffer = world.buffers[access.buffer];
        const bool writes = access.mode != AccessMode::read;
        read_next_.push_back(buffer.habits.note_kernel(writes, buffer.queued_kernels--, access.bytes.size(),
                                                       world.have_gpus_started() ? plan_.advantage_seconds : 0));
        if (writes) buffer.habits.note_writer(plan_);
    }
}

/// What every chunk needs, and the GPU has no room for, stays on the host.
void Dispatch::choose_homes(const DeviceInfo& gpu) {
    Index room = gpu.memory_bytes;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        const Index needed = access.follows_chunk && step_.divisible ? 0 : access.bytes.size();
        if (world_.buffers[access.buffer].home(access, gpu) != gpu.id || needed > room) continue;
        room -= needed;
        homes_[index].insert(gpu.id);
        if (!gpu.integrated) sharing_memory_ = sharing_memory_.without(gpu.id);
    }
}

void Dispatch::prefetch(World& world, const Workload::Step& step, const std::vector<Workload::Access>& inputs) {
    const DeviceSet able = world.devices_for(step);
    for (const DeviceId device : world.have_gpus_started() ? able.without(cpu_device) : DeviceSet{}) {
        const Range slices = able == DeviceSet{device} ? Range{0, step.slices}
                                                       : world.scheduler.likely_slices(facts_of(world, step), device);
        for (const Workload::Access& access : inputs) {
            Whereabouts& buffer = world.buffers[access.buffer];
            const Range range = footprint_of(step, access, slices);
            if (slices.empty() || buffer.home(access, world.devices[device]) != device ||
                buffer.missing_bytes(range, cpu_device) > 0 || !world.has_room(device, access.buffer, range))
                continue;
            Activities unawaited;
            world.make_room(device, access.buffer, range, step, std::nullopt, unawaited);
            buffer.fetch(range, device, world.hardware, std::nullopt, unawaited);
        }
    }
}

Range Dispatch::footprint(std::size_t access, Range slices) const {
    return footprint_of(step_, step_.accesses[access], slices);
}

bool Dispatch::passes(const Chunk& chunk, std::size_t access) const {
    return chunk.passes && step_.accesses[access].follows_chunk &&
           home(access, split_.candidate(chunk.slot).device) != cpu_device;
}

/// Returns what the chunk has to wait for.
Activities Dispatch::bring_data(const Chunk& chunk, DeviceId device) {
    Activities awaited;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        Whereabouts& buffer = world_.buffers[access.buffer];
        const Range range = footprint(index, chunk.slices);
        const DeviceId memory = home(index, device);
        if (memory != cpu_device && !passes(chunk, index))
            world_.make_room(device, access.buffer, range, step_, relief_, awaited);
        if (memory != device) buffer.pin(device, world_.hardware, relief_, awaited);
        if (fetches_values(access)) buffer.fetch(range, memory, world_.hardware, relief_, awaited);
    }
    return awaited;
}

Demand Dispatch::demand_of(ChunkShape& shape, DeviceId device, Range slices) {
    double all_bytes = 0;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index)
        all_bytes += static_cast<double>(footprint(index, slices).size());
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        const Range range = footprint(index, slices);
        const bool is_on_host = home(index, device) == cpu_device;
        const double cached = world_.touch(device, is_on_host, access, range, all_bytes) /
                              static_cast<double>(std::max<Index>(range.size(), 1));
        auto [read, written] = touched_by(step_, access);
        if (device == cpu_device || !is_on_host) {
            shape.own += shape.share * (read + written);
            shape.own_cached += shape.share * (read + written) * cached;
            continue;
        }
        read *= shape.share * (access.halo_bytes > 0 ? assumed::halo_traffic_factor : 1);
        shape.host = {shape.host.read + read, shape.host.written + shape.share * written};
        shape.host_cached += read * cached;
    }
    Hardware& hardware = world_.hardware;
    const Processor& cpu = hardware.processor(cpu_device);
    if (device == cpu_device) return demand_on_cpu(shape, cpu);
    if (world_.options.reads_ahead && hardware.gpu(device).shares_cache) {
        shape.read_ahead = bytes_read_ahead(shape, cpu, hardware.gpu(device));
        hardware.occupy_core(shape.read_ahead / (cpu.memory_gb_per_second.number * 1e9))->occupied = 1;
    }
    return demand_on_gpu(shape, hardware.gpu(device));
}

/// Sets what its launch holds it up for. A GPU's launches overlap with the kernels that it has already.
void Dispatch::issue(Activity& activity) {
    const DeviceId device = activity.device;
    const bool is_first = !launched_.contains(device);
    const bool is_chained = !is_first || chain_.behind == device;
    launched_.insert(device);
    if (relief_ == Bound::overhead) return;
    const Hardware& hardware = world_.hardware;
    const Processor& processor = hardware.processor(device);
    const double chained_seconds = chained_launch_of(processor, device != cpu_device);
    double& issue_time = world_.issue_times[device];
    if (device != cpu_device && is_chained) {
        activity.not_before = issue_time = std::max(hardware.now(), issue_time + chained_seconds);
        return;
    }
    const double planning_launches = is_first && split_.slots() > 1 ? assumed::planning_launches : 0;
    activity.latency_seconds = (is_chained ? chained_seconds : processor.launch_us.number * 1e-6) +
                               planning_launches * hardware.processor(cpu_device).launch_us.number * 1e-6;
    issue_time = hardware.now() + activity.latency_seconds;
}

void Dispatch::start_chunk(std::size_t slot, Range slices) {
    Hardware& hardware = world_.hardware;
    const DeviceId device = split_.candidate(slot).device;
    Chunk& chunk = chunks_.emplace_back(Chunk{slot, slices, split_.passes(slot), nullptr, nullptr});
    const auto count = static_cast<double>(slices.size());
    const double allowed_units = device == cpu_device ? world_.cores / hardware.processor(device).units.number : 1;
    ChunkShape shape{step_,
                     device == cpu_device ? cost_.cpu : cost_.gpu,
                     kernel_.has_workgroups,
                     count / static_cast<double>(step_.slices),
                     std::min(split_.operation(slot).setting.units, allowed_units),
                     relief_,
                     !launched_.contains(device) && hardware.has_chunk(device)};
    const Demand all = demand_of(shape, device, slices);
    Activity activity{.kind = Activity::Kind::chunk,
                      .device = device,
                      .demand = {all.arithmetic_seconds / count, all.transfer_seconds / count, all.host_bytes / count},
                      .units = count,
                      .occupied = shape.units,
                      .after = bring_data(chunk, device)};
    issue(activity);
    if (plan_.is_governed) world_.scheduler.governor.begin_chunk(device, split_.operation(slot), hardware.now());
    chunk.last = chunk.activity = hardware.start(std::move(activity));

    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        const Range written = footprint(index, slices);
        const Range wanted = passes(chunk, index) ? written : written.intersection(read_next_[index]);
        if (access.mode == AccessMode::read || wanted.empty() || home(index, device) == cpu_device) continue;
        const auto copy = world_.buffers[access.buffer].send_back(wanted, chunk.activity, hardware, relief_);
        if (!split_.sole_slot()) chunk.last = copy;
    }
}

void Dispatch::end_chunk(const Chunk& chunk, SimulatedRun& totals) {
    Hardware& hardware = world_.hardware;
    const DeviceId device = split_.candidate(chunk.slot).device;
    const double seconds = chunk.activity->running_seconds;
    const double share = static_cast<double>(chunk.slices.size()) / static_cast<double>(step_.slices);
    split_.finished(chunk.slot, chunk.slices.size(), seconds, hardware.now());
    if (plan_.is_governed) world_.scheduler.governor.end_chunk(device, seconds, hardware.now());
    if (plan_.foresight && device == cpu_device && share == 1) {
        world_.look_ahead([&](Forecast& forecast) {
            forecast.note_end(&world_.kernels[step_.kernel], plan_, seconds, world_.hardware.now());
            return Prospect{};
        });
    }
    totals.devices[device].share += step_.work * share;
    totals.devices[device].computing_seconds += seconds;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        Whereabouts& buffer = world_.buffers[step_.accesses[index].buffer];
        const Range range = footprint(index, chunk.slices);
        if (step_.accesses[index].mode != AccessMode::read)
            buffer.note_written(range, home(index, device),
                                passes(chunk, index) ? range : range.intersection(read_next_[index]));
        if (Activities unawaited; passes(chunk, index)) buffer.evict(range, device, hardware, relief_, unawaited);
    }
}

/// While GPUs are expected.
void Dispatch::review() {
    const double now = world_.hardware.now();
    if (world_.have_gpus_started()) {
        if (!plan_.is_governed && !std::exchange(has_admitted_gpus_, true))
            with_facts([&](const Facts& facts) { world_.scheduler.admit(facts, now, plan_); });
        return;
    }
    if (cpu_chunk() == nullptr) return;
    const double share = cpu_chunk()->activity->units_done / static_cast<double>(step_.slices);
    if (const double seconds = progress_.note(now - split_.start_time(), share); seconds > 0) {
        world_.look_ahead([&](Forecast& forecast) {
            return forecast.note_progress(&world_.kernels[step_.kernel], step_.work, plan_, seconds, share);
        });
    }
}

bool Dispatch::advance(SimulatedRun& totals) {
    chunks_.remove_if([&](const Chunk& chunk) {
        if (chunk.last->has_ended) end_chunk(chunk, totals);
        return chunk.last->has_ended;
    });
    if (plan_.foresight && split_.needs_reviews()) review();
    for (bool gave_any = true; gave_any;) {
        gave_any = false;
        for (std::size_t slot = 0; slot < split_.slots(); ++slot) {
            const Range slices = split_.next(slot, world_.hardware.now(), cpu_chunk() != nullptr ? this : nullptr);
            if (!slices.empty()) start_chunk(slot, slices);
            gave_any |= !slices.empty();
        }
    }
    if (!chunks_.empty() || !split_.all_given()) return false;
    world_.scheduler.note_end(plan_, false, sharing_memory_, world_.hardware.now());
    for (const Workload::Access& access : step_.accesses) {
        if (access.mode != AccessMode::read) world_.buffers[access.buffer].habits.note_layout(split_);
    }
    return true;
}

double Dispatch::review_time() const {
    return split_.needs_reviews() ? split_.next_review(world_.hardware.now()) : never;
}

std::optional<DeviceId> Dispatch::sole_device() const {
    const std::optional<std::size_t> slot = split_.sole_slot();
    return slot ? std::optional{split_.candidate(*slot).device} : std::nullopt;
}

const Dispatch::Chunk* Dispatch::cpu_chunk() const {
    const auto found =
        std::ranges::find_if(chunks_, [](const Chunk& chunk) { return chunk.activity->device == cpu_device; });
    return found != chunks_.end() ? &*found : nullptr;
}

Range Dispatch::unclaimed() const {
    const Chunk& chunk = *cpu_chunk();
    const Index claimed =
        divide_up(static_cast<Index>(std::ceil(chunk.activity->units_done)), step_.granule) * step_.granule;
    return {std::min(chunk.slices.first + std::max(claimed, step_.granule), chunk.slices.last), chunk.slices.last};
}

Index Dispatch::cut_at(Index slice) {
    const Index last = std::clamp(slice, unclaimed().first, unclaimed().last);
    for (Chunk& chunk : chunks_) {
        if (chunk.activity->device != cpu_device) continue;
        chunk.slices.last = last;
        chunk.activity->units = static_cast<double>(chunk.slices.size());
    }
    return last;
}

}  // namespace tandem::lab
