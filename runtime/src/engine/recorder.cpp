#include "engine/recorder.hpp"

#include "engine/buffer_state.hpp"
#include "engine/cutting.hpp"
#include "engine/locality.hpp"

#include <algorithm>
#include <fstream>

namespace tandem::detail {
namespace {

using Kind = Workload::Step::Kind;

constexpr std::size_t max_steps = 1'000'000;

double cpu_hertz() {
    std::ifstream info{"/proc/cpuinfo"};
    for (std::string line; std::getline(info, line);) {
        const long megahertz =
            line.starts_with("cpu MHz") ? std::strtol(line.c_str() + line.find(':') + 1, nullptr, 10) : 0;
        if (megahertz > 0) return static_cast<double>(megahertz) * 1e6;
    }
    return 2.5e9;
}

/// Two multiply-adds a cycle for each lane of a core, one for each of a multiprocessor's 128.
Workload::Device estimate_peaks(const DeviceInfo& device, const DeviceCosts& link) {
    const double units = device.compute_units;
    if (device.kind == DeviceKind::gpu) {
        const double over_link = 1 / link.transfer_seconds(1, false);
        return {device.kind,
                device.model,
                device.compute_units,
                units * 256 * std::max(device.clock_hertz, 1e9),
                std::max(device.memory_bytes_per_second, over_link),
                over_link};
    }
    const double lanes = device.architecture == "avx512" ? 16 : device.architecture == "avx2" ? 8 : 2;
    const double bytes_per_second = std::min(units * 10e9, 120e9);
    return {device.kind,      device.model,    device.compute_units, units * lanes * 4 * cpu_hertz(),
            bytes_per_second, bytes_per_second};
}

}  // namespace

Workload::Step* Recorder::add_step() {
    if (workload_.steps.size() == max_steps) {
        ++dropped_;
        return nullptr;
    }
    const double now = now_seconds();
    const double delay_seconds = now - std::exchange(host_time_, now).value_or(now);
    return &workload_.steps.emplace_back(Workload::Step{.kind = Kind::marker, .delay_seconds = delay_seconds});
}

Workload::Step* Recorder::step_of(const Task& task) {
    return task.step >= first_step_ ? &workload_.steps[task.step - first_step_] : nullptr;
}

void Recorder::note_admission(Task& task) {
    Workload::Step* step = add_step();
    if (step == nullptr) return;
    task.step = first_step_ + std::ssize(workload_.steps) - 1;
    step->follows_all = task.barrier_bit;
    const auto follow = [&](const Task& earlier) {
        if (earlier.step >= first_step_ && !task.barrier_bit)
            step->after.push_back(static_cast<int>(earlier.step - first_step_));
    };
    for (const TaskRef earlier : task.predecessors) follow(*earlier.task);
    for (const TaskHandle& event : task.after) follow(event.task());
}

void Recorder::note_wait(const Task& task) {
    if (task.kind == TaskKind::host_turn || step_of(task) == nullptr) return;
    if (Workload::Step* step = add_step()) {
        step->kind = Kind::wait;
        step->after = {static_cast<int>(task.step - first_step_)};
    }
}

void Recorder::note_chunk(const Task& task, double seconds) {
    if (Workload::Step* step = step_of(task)) step->seconds += seconds;
}

Workload::Access Recorder::describe(const Task& task, const TaskAccess& access) {
    BufferState& buffer = *access.buffer;
    if (buffer.recorded_as < 0) {
        buffer.recorded_as = static_cast<int>(workload_.buffers.size());
        workload_.buffers.push_back({0, buffer.storage.placement});
    }
    const Range bytes = buffer.bytes_of(access.ordered_elements).intersection({0, buffer.storage.bytes});
    Index& size = workload_.buffers[buffer.recorded_as].bytes;
    size = std::max(size, buffer.storage.bytes);
    const Shape& grid = task.geometry.grid;
    const auto first_of = [&](Index slices) { return access.footprint.of({grid, {0, slices}}, access.shape).size(); };
    const Index halo = access.footprint.has_halo() ? std::max<Index>(2 * first_of(1) - first_of(2), 0) : 0;
    return {buffer.recorded_as, access.mode, bytes.empty() ? Range{} : bytes,
            access.footprint.follows_chunk() || access.mode == AccessMode::append, halo * buffer.element_bytes};
}

void Recorder::note_end(const Task& task) {
    Workload::Step* step = step_of(task);
    const bool has_directed = directors_.erase(task.step) > 0;
    if (step == nullptr || task.failure) return;
    if (has_directed && task.kind == TaskKind::host_task) step->seconds = 0;
    for (const TaskAccess& access : task.accesses) step->accesses.push_back(describe(task, access));
    if (task.kind == TaskKind::host_task) step->kind = Kind::host_task;
    if (task.kind == TaskKind::host_turn) step->kind = Kind::host_access;
    if (task.kind == TaskKind::kernel && task.geometry.grid.size() > 0 && (task.is_split || task.is_routine()))
        describe_kernel(task, *step);
}

void Recorder::describe_kernel(const Task& task, Workload::Step& step) {
    const Shape& grid = task.geometry.grid;
    const Launch all{.code = task.code, .geometry = task.geometry, .slices = {0, grid.slices()}};
    const DeviceSet allowed = task.fused_on ? DeviceSet{*task.fused_on} : task.devices.value_or(DeviceSet::all());
    step.items = grid.size();
    step.slices = grid.slices();
    step.granule = granule_of(task);
    step.cpu_pieces = all.units(task.code->cpu_body);
    step.work = static_cast<double>(grid.size()) * task.work_per_item;
    step.divisible = is_divisible(task);
    step.may_use_cpu = allowed.contains(cpu_device) && task.code->cpu[0] != nullptr;
    // A kernel that was left to the CPU for want of a GPU is what a simulation is for.
    step.may_use_accelerators = allowed != DeviceSet{cpu_device} || devices_.accelerators().empty();

    const bool zero_copy = !devices_.accelerators().empty() && works_in_host_memory(task, memory_, cpu_device + 1);
    const auto [entry, is_new] = kernel_numbers_.try_emplace(
        {task.code, std::string{task.label()}, SizeClass::of(grid.size(), task.work_per_item, zero_copy)},
        static_cast<int>(times_.size()));
    if (is_new) {
        workload_.kernels.push_back({std::string{task.label()}, {}, zero_copy});
        times_.emplace_back();
    }
    step.kernel = entry->second;
    Times& times = times_[step.kernel];
    times.alone.resize(devices_.next_id());
    times.shared.resize(devices_.next_id());
    const double seconds = std::exchange(step.seconds, 0);
    if (task.is_on_one_device()) {
        const DeviceId device =
            task.is_routine() ? task.routine_device : task.split.candidate(*task.split.sole_slot()).device;
        if (!task.chunks.empty() && task.chunks.front().device == device) times.alone[device].add(seconds / step.work);
    } else {
        for (std::size_t slot = 0; slot < task.split.slots(); ++slot) {
            if (const auto own = task.split.result(slot).compute_seconds)
                times.shared[task.split.candidate(slot).device].add(*own / step.work);
        }
    }
    const auto is_known = [](const Estimate& estimate) { return estimate.value().has_value(); };
    if (std::ranges::any_of(times.alone, is_known) || std::ranges::any_of(times.shared, is_known))
        step.kind = Kind::kernel;
}

Workload Recorder::take(const CostModel& costs) {
    workload_.devices.clear();
    for (DeviceId id = 0; id < devices_.next_id(); ++id)
        workload_.devices.push_back(estimate_peaks(devices_[id].info(), costs.device(id)));
    for (std::size_t kernel = 0; kernel < times_.size(); ++kernel) {
        const auto& [alone, shared] = times_[kernel];
        auto& seconds = workload_.kernels[kernel].seconds_per_work;
        seconds.resize(alone.size());
        for (std::size_t device = 0; device < alone.size(); ++device)
            seconds[device] = (alone[device].value() ? alone : shared)[device].value();
    }
    first_step_ += std::ssize(workload_.steps);
    host_time_.reset();
    return {workload_.devices, workload_.buffers, workload_.kernels, std::exchange(workload_.steps, {})};
}

}  // namespace tandem::detail
