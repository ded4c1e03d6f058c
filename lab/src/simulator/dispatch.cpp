#include "simulator/dispatch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tandem::lab {
namespace {

using namespace detail;

/// The part of a launch that a kernel takes which follows another in its stream, as a node of a long graph does.
constexpr double chained_part = 0.1;
constexpr double first_idle_seconds = 2.5 * tuning::reading_seconds;

DeviceKind kind_of(DeviceId device) {
    return device == cpu_device ? DeviceKind::cpu : DeviceKind::gpu;
}

CostModel::Subject subject_of(World& world, const Workload::Step& step) {
    KernelCosts& kernel = world.scheduler.costs.kernel(&world.kernels[step.kernel], {});
    return {&kernel, &kernel.experiences[SizeClass::of(step.items, step.work / static_cast<double>(step.items), false)],
            step.work};
}

/// A step that none of the chosen devices may run goes where it can.
std::vector<DeviceId> devices_for(const World& world, const Workload::Step& step) {
    std::vector<DeviceId> devices;
    for (const DeviceSet among : {world.options.devices, DeviceSet::all()}) {
        for (DeviceId device = 0; device < world.hardware.device_count(); ++device) {
            if (among.contains(device) && (device == cpu_device ? step.may_use_cpu : step.may_use_accelerators))
                devices.push_back(device);
        }
        if (!devices.empty()) return devices;
    }
    return {cpu_device};
}

}  // namespace

World::World(const Platform& platform, SimulatorOptions given)
    : options(std::move(given)), hardware(platform), cores(static_cast<int>(platform.cpu.units.number)) {
    if (!options.policy) options.policy = adaptive();
    for (DeviceId id = 0; id < hardware.device_count(); ++id) {
        const DeviceInfo info{.id = id,
                              .name = std::to_string(id),
                              .kind = kind_of(id),
                              .model = {},
                              .architecture = {},
                              .compute_units = static_cast<int>(hardware.processor(id).units.number)};
        scheduler.add_device(info);
        DeviceCosts& costs = scheduler.costs.device(id);
        costs.peaks = {hardware.processor(id).gflops.number * 1e9 / 2,
                       hardware.processor(id).memory_gb_per_second.number * 1e9};
        costs.memory_bytes = std::numeric_limits<Index>::max();
        if (options.may_set_clocks) scheduler.governor.set_clock_levels(id, hardware.clock_levels(id));
        if (id == cpu_device) continue;
        // A runtime learns these in its first dispatches.
        const Gpu& gpu = hardware.gpu(id);
        costs.overhead_seconds.add(gpu.launch_us.number * 1e-6);
        costs.upload_seconds_per_byte.add(1e-9 / gpu.link_gb_per_second.number);
        costs.download_seconds_per_byte = costs.upload_seconds_per_byte;
    }
    // As in a program, which does not start its work at once. The governor learns the idle power from this.
    while (weighs_power(options.objective) && hardware.now() < first_idle_seconds) {
        read_sensors();
        hardware.advance(next_reading_time);
    }
}

void World::read_sensors() {
    const double now = hardware.now();
    for (DeviceId id = 0; id < hardware.device_count(); ++id) {
        scheduler.costs.device(id).clock = hardware.clock(id);
        scheduler.governor.note_clock(id, hardware.clock(id), now);
    }
    if (now < next_reading_time) return;
    next_reading_time =
        weighs_power(options.objective) ? now + tuning::reading_seconds : std::numeric_limits<double>::infinity();
    DeviceSet chip{cpu_device};
    double chip_joules = hardware.joules(cpu_device);
    for (DeviceId id = cpu_device + 1; id < hardware.device_count(); ++id) {
        if (hardware.gpu(id).integrated) {
            chip.insert(id);
            chip_joules += hardware.joules(id);
        } else {
            scheduler.governor.note_energy({id}, hardware.joules(id), now);
        }
    }
    scheduler.governor.note_energy(chip, chip_joules, now);
}

Dispatch::Dispatch(World& world, const Workload& workload, const Workload::Step& step,
                   std::optional<DeviceId> chained_on, bool has_followers)
    : world_(world),
      step_(step),
      cpu_cost_{infer_cost(workload, step, world.hardware.platform(), DeviceKind::cpu)},
      gpu_cost_{infer_cost(workload, step, world.hardware.platform(), DeviceKind::gpu)},
      chained_on_(chained_on),
      sharing_memory_(DeviceSet::all()) {
    if (const auto& relief = world.options.relief; relief && relief->kernel == workload.kernels[step.kernel].name)
        relief_ = relief->bound;
    for (const Workload::Access& access : step.accesses) {
        DeviceSet& homes = homes_.emplace_back();
        for (DeviceId device = cpu_device + 1; device < world.hardware.device_count(); ++device) {
            if (world.buffers[access.buffer].home(access, device, world.hardware) != device) continue;
            homes.insert(device);
            if (!world.hardware.gpu(device).integrated) sharing_memory_ = sharing_memory_.without(device);
        }
    }
    plan(chained_on, has_followers);
    for (const Workload::Access& access : step.accesses) {
        Whereabouts& buffer = world.buffers[access.buffer];
        const bool writes = access.mode != AccessMode::read;
        read_next_.push_back(writes && buffer.reuse.is_read_next(buffer.queued_kernels) ? buffer.reuse.host_reads()
                                                                                        : Range{});
        buffer.reuse.kernel_used(writes, pull_of(plan_.advantage_seconds, access.bytes.size()));
        --buffer.queued_kernels;
    }
}

void Dispatch::plan(std::optional<DeviceId> chained_on, bool has_followers) {
    std::vector<Eligible> devices;
    for (const DeviceId device : devices_for(world_, step_))
        devices.push_back(
            {device, 1 / saturating_share(step_, kind_of(device), world_.hardware.processor(device).units.number)});
    std::vector<Operand> operands;
    std::vector<Place> places;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        const Whereabouts& buffer = world_.buffers[access.buffer];
        operands.push_back(buffer.operand(access));
        for (const Eligible& eligible : devices) {
            const DeviceId memory = home(index, eligible.device);
            places.push_back({memory == cpu_device, buffer.missing_bytes(access.bytes, memory),
                              eligible.device < std::ssize(buffer.layout) ? buffer.layout[eligible.device] : 0});
        }
    }
    const Facts facts{.kernel = &world_.kernels[step_.kernel],
                      .items = step_.items,
                      .work_per_item = step_.work / static_cast<double>(step_.items),
                      .work = {step_.slices, step_.granule},
                      .is_divisible = step_.divisible,
                      .devices = devices,
                      .operands = operands,
                      .places = places,
                      .chained_on = chained_on,
                      .has_followers = has_followers,
                      .objective = world_.options.objective,
                      .counted = world_.options.devices,
                      .sharing_memory = sharing_memory_};
    world_.scheduler.plan(facts, *world_.options.policy, world_.hardware.now(), plan_);
    world_.scheduler.note_start(plan_);
    for (std::size_t slot = 0; slot < split_.slots(); ++slot) {
        if (world_.options.may_set_clocks && split_.planned_share(slot) > 0)
            world_.hardware.set_clock(split_.candidate(slot).device, split_.operation(slot).setting.clock);
    }
    world_.read_sensors();
}

void Dispatch::prefetch(World& world, const Workload::Step& step, const std::vector<Workload::Access>& inputs) {
    const std::vector<DeviceId> devices = devices_for(world, step);
    for (const DeviceId device : devices) {
        const Experience::OnDevice& last = world.scheduler.costs.experience(subject_of(world, step), device);
        if (device == cpu_device || (devices.size() > 1 && last.first_share == last.last_share)) continue;
        for (const Workload::Access& access : inputs) {
            Whereabouts& buffer = world.buffers[access.buffer];
            const Range range =
                devices.size() > 1 ? footprint_of(access, last.first_share, last.last_share) : access.bytes;
            Activities unawaited;
            if (buffer.home(access, device, world.hardware) == device && buffer.missing_bytes(range, cpu_device) == 0)
                buffer.fetch(range, device, world.hardware, std::nullopt, unawaited);
        }
    }
}

Range Dispatch::footprint(std::size_t access, Range slices) const {
    const auto all = static_cast<double>(step_.slices);
    return footprint_of(step_.accesses[access], static_cast<double>(slices.first) / all,
                        static_cast<double>(slices.last) / all);
}

void Dispatch::start_chunk(std::size_t slot, Range slices) {
    Hardware& hardware = world_.hardware;
    const DeviceId device = split_.candidate(slot).device;
    const Setting setting = split_.operation(slot).setting;
    const auto count = static_cast<double>(slices.size());
    const double allowed_units = device == cpu_device ? world_.cores / hardware.processor(device).units.number : 1;
    ChunkShape shape{device, count / static_cast<double>(step_.slices), std::min(setting.units, allowed_units), 0, 0};
    Activity activity{
        .kind = Activity::Kind::chunk, .device = device, .demand = {}, .units = count, .occupied = shape.units};
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Workload::Access& access = step_.accesses[index];
        (home(index, device) == cpu_device ? shape.host_bytes : shape.own_bytes) +=
            static_cast<double>(access.bytes.size()) * (access.mode == AccessMode::update ? 2 : 1);
        if (home(index, device) == cpu_device && access.mode != AccessMode::read)
            shape.written_host_bytes += static_cast<double>(access.bytes.size());
        if (fetches_values(access))
            world_.buffers[access.buffer].fetch(footprint(index, slices), home(index, device), hardware, relief_,
                                                activity.after);
    }
    const Demand all = demand_of(device == cpu_device ? cpu_cost_ : gpu_cost_, step_, shape, hardware, relief_);
    activity.demand = {all.arithmetic_seconds / count, all.transfer_seconds / count, all.host_bytes / count};
    if (relief_ != Bound::overhead)
        activity.not_before = hardware.now() + hardware.processor(device).launch_us.number * 1e-6 *
                                                   (device == chained_on_ ? chained_part : 1);
    if (plan_.is_governed) world_.scheduler.governor.begin_chunk(device, split_.operation(slot), hardware.now());

    Chunk& chunk = chunks_.emplace_back(Chunk{slot, slices, hardware.start(std::move(activity)), nullptr});
    chunk.last = chunk.activity;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        const Range wanted = footprint(index, slices).intersection(read_next_[index]);
        if (wanted.empty() || home(index, device) == cpu_device) continue;
        const auto copy =
            world_.buffers[step_.accesses[index].buffer].send_back(wanted, chunk.activity, hardware, relief_);
        if (!split_.sole_slot()) chunk.last = copy;
    }
}

void Dispatch::end_chunk(const Chunk& chunk, SimulatedRun& totals) {
    const DeviceId device = split_.candidate(chunk.slot).device;
    const double seconds = chunk.activity->running_seconds;
    const double work = step_.work * static_cast<double>(chunk.slices.size()) / static_cast<double>(step_.slices);
    split_.finished(chunk.slot, chunk.slices.size(), seconds, world_.hardware.now());
    if (plan_.is_governed) world_.scheduler.governor.end_chunk(device, seconds, world_.hardware.now());
    totals.devices[device].share += work;
    totals.devices[device].computing_seconds += seconds;
    for (std::size_t index = 0; index < step_.accesses.size(); ++index) {
        if (step_.accesses[index].mode == AccessMode::read) continue;
        const Range written = footprint(index, chunk.slices);
        world_.buffers[step_.accesses[index].buffer].note_written(written, home(index, device),
                                                                  written.intersection(read_next_[index]));
    }
}

bool Dispatch::advance(SimulatedRun& totals) {
    chunks_.remove_if([&](const Chunk& chunk) {
        if (chunk.last->has_ended) end_chunk(chunk, totals);
        return chunk.last->has_ended;
    });
    for (bool gave_any = true; gave_any;) {
        gave_any = false;
        for (std::size_t slot = 0; slot < split_.slots(); ++slot) {
            const Range slices = split_.next(slot, world_.hardware.now(), cpu_chunk() != nullptr ? this : nullptr);
            if (!slices.empty()) start_chunk(slot, slices);
            gave_any |= !slices.empty();
        }
    }
    if (!chunks_.empty() || !split_.all_given()) return false;
    end();
    return true;
}

void Dispatch::end() {
    world_.scheduler.note_end(plan_, false, sharing_memory_, world_.hardware.now());
    std::vector<double> layout(world_.hardware.device_count());
    for (std::size_t slot = 0; slot < split_.slots(); ++slot) {
        const DeviceId device = split_.candidate(slot).device;
        layout[device] = split_.result(slot).share;
    }
    if (layout[cpu_device] == 1) layout.clear();
    for (const Workload::Access& access : step_.accesses) {
        if (access.mode != AccessMode::read) world_.buffers[access.buffer].layout = layout;
    }
}

double Dispatch::review_time() const {
    return split_.needs_reviews() ? split_.next_review(world_.hardware.now()) : never;
}

std::optional<DeviceId> Dispatch::sole_gpu() const {
    const DeviceId device = split_.sole_slot() ? split_.candidate(*split_.sole_slot()).device : cpu_device;
    return device != cpu_device ? std::optional{device} : std::nullopt;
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
