#include "simulator/kernel_cost.hpp"

#include <tandem/lab/simulator.hpp>
#include <tandem/scheduler/tuning.hpp>

#include "simulator/cache.hpp"
#include "simulator/constants.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

using Step = Workload::Step;

/// One step, as it ran on one device of the recording machine.
struct Observed {
    const Workload::Device& device;
    const Workload::Kernel& kernel;
    const Step& step;
    double seconds;
    Touched bytes;
    double cached_bytes;

    double all_bytes() const { return bytes.read + bytes.written; }
    double memory_seconds() const {
        return (all_bytes() - cached_bytes) / device.memory_bytes_per_second +
               (cached_bytes > 0 ? cached_bytes / device.cache_bytes_per_second : 0);
    }
};

/// What one device showed.
struct Finding {
    KernelCost cost;
    /// Memory or the launch took the time, so `cost.operations` is only the most that the arithmetic can be.
    bool is_hidden = false;
};

double without_launch(double seconds, double launch_seconds) {
    return std::max(seconds - launch_seconds, assumed::least_own_part * seconds);
}

bool is_bound_by(double memory_seconds, double seconds) {
    return memory_seconds > 0 && memory_seconds >= assumed::memory_bound_part * seconds;
}

Finding find_on_cpu(const Observed& run) {
    const double units = run.device.units;
    const double threads = std::min(units, static_cast<double>(run.step.cpu_pieces));
    double busy_seconds = run.seconds * threads;
    double serial_seconds = 0;
    if (run.kernel.thread_seconds_per_work && run.device.kind == DeviceKind::cpu) {
        busy_seconds =
            without_launch(*run.kernel.thread_seconds_per_work * run.step.work, assumed::timed_cpu_launch_seconds);
        // By Brent's rule, from the time that the threads stood idle. Waking them explains some of that.
        const double idle_seconds = run.seconds - busy_seconds / threads - detail::tuning::brief_seconds;
        serial_seconds = threads > 1 ? std::clamp(idle_seconds / (1 - 1 / threads), 0.0, busy_seconds) : 0;
    }
    const double rate = run.device.operations_per_second / units;
    const bool is_hidden = is_bound_by(run.memory_seconds(), busy_seconds / units);
    return {{busy_seconds * rate, is_hidden ? 0 : serial_seconds * rate,
             is_hidden ? busy_seconds / units / run.memory_seconds() : 1, !is_hidden || run.device.cache_bytes > 0},
            is_hidden};
}

void add_rereading(const Observed& run, KernelCost& cost) {
    const double seconds = run.kernel.zero_copy_seconds_per_work.value_or(0) * run.step.work;
    const double link_seconds = std::max(run.bytes.read, run.bytes.written) / run.device.host_bytes_per_second;
    if (assumed::memory_bound_part * seconds <= run.seconds + link_seconds) return;
    const double own_seconds = without_launch(seconds, assumed::timed_gpu_launch_seconds);
    const double in_flight = run.device.units * assumed::items_in_flight_per_unit;
    cost.uncached_bytes = own_seconds * run.device.host_bytes_per_second;
    if (static_cast<double>(run.step.items) <= in_flight / 2)
        cost.uncached_waits = own_seconds / assumed::host_latency_seconds;
}

Finding find_on_gpu(const Observed& run) {
    const Workload::Kernel& kernel = run.kernel;
    const double launch_seconds = kernel.launches * assumed::timed_gpu_launch_seconds;
    const double seconds = without_launch(run.seconds, launch_seconds);
    const auto items = static_cast<double>(run.step.items);
    const double in_flight = run.device.units * assumed::items_in_flight_per_unit;
    const Ramp ramp{static_cast<double>(run.device.units), kernel.has_workgroups};
    const double full_seconds =
        seconds * items / (std::max(items, kernel.launches * ramp.least) + kernel.launches * ramp.tail);
    const double waiting_seconds =
        items / in_flight *
        holding_seconds(run.step, kernel.zero_copy ? assumed::host_latency_seconds : assumed::own_latency_seconds);
    const double memory_seconds = kernel.zero_copy
                                      ? std::max(run.bytes.read, run.bytes.written) / run.device.host_bytes_per_second
                                      : run.memory_seconds();
    // A time that is mostly launch says little.
    const bool is_vague = seconds < 2 * launch_seconds;
    const bool is_of_memory = is_bound_by(memory_seconds, seconds);
    const bool shows_traffic = is_of_memory && !is_vague && !kernel.zero_copy;
    const bool is_hidden = is_of_memory || is_vague || waiting_seconds >= full_seconds;
    Finding finding{{(full_seconds - (is_hidden ? 0 : waiting_seconds)) * run.device.operations_per_second, 0,
                     shows_traffic ? seconds / memory_seconds : 1, !shows_traffic || run.device.cache_bytes > 0},
                    is_hidden};
    add_rereading(run, finding.cost);
    return finding;
}

StepCost combine(const std::optional<Finding>& on_cpu, const std::optional<Finding>& on_gpu, double bytes) {
    const double hidden = assumed::hidden_operations_per_byte * bytes;
    const auto settle = [](const Finding& finding, double guess) {
        KernelCost cost = finding.cost;
        if (finding.is_hidden) cost.operations = std::min(cost.operations, guess);
        return cost;
    };
    // What the caches of one kind of device spared says nothing of the other's.
    if (!on_cpu) {
        const KernelCost gpu = settle(on_gpu.value_or(Finding{}), hidden);
        return {{gpu.operations}, gpu};
    }
    const KernelCost cpu = settle(*on_cpu, hidden);
    if (!on_gpu) return {cpu, {cpu.operations}};
    return {cpu, settle(*on_gpu, std::max(hidden, cpu.operations / assumed::hidden_gpu_advantage))};
}

/// By step, the bytes that a cache of this size has when the workload is run again and again.
std::vector<double> cached_bytes(const Workload& workload, double cache_bytes) {
    std::vector<double> found(workload.steps.size());
    Cache cache{cache_bytes};
    for (int pass = 0; pass < 2 && cache_bytes > 0; ++pass) {
        for (std::size_t index = 0; index < found.size(); ++index) {
            const Step& step = workload.steps[index];
            if (step.kind != Step::Kind::kernel) continue;
            double footprint = 0;
            for (const Workload::Access& access : step.accesses) footprint += static_cast<double>(access.bytes.size());
            found[index] = 0;
            for (const Workload::Access& access : step.accesses) {
                const auto [read, written] = touched_by(step, access);
                found[index] += (read + written) * cache.touch(access.buffer, access.bytes, footprint) /
                                static_cast<double>(std::max<Index>(access.bytes.size(), 1));
            }
        }
    }
    return found;
}

}  // namespace

Touched touched_by(const Step& step, const Workload::Access& access) {
    // Of a buffer that its items look things up in, each may take just a cache line.
    constexpr double line_bytes = 64;
    auto bytes = static_cast<double>(access.bytes.size());
    if (!access.follows_chunk && step.items > 1)
        bytes = std::min(bytes, line_bytes * std::max(step.work, static_cast<double>(step.items)));
    return {access.mode == AccessMode::read || access.mode == AccessMode::update ? bytes : 0,
            access.mode != AccessMode::read ? bytes : 0};
}

Ramp::Ramp(double units, bool has_workgroups)
    : least(units * assumed::least_items_per_unit),
      tail(units * (has_workgroups ? assumed::half_peak_items_in_workgroups : assumed::half_peak_items)) {}

double holding_seconds(const Step& step, double latency_seconds) {
    const auto waits = [&](const Workload::Access& access) { return touched_by(step, access).read > 0; };
    return assumed::item_turnover_seconds + (std::ranges::any_of(step.accesses, waits) ? latency_seconds : 0);
}

void add_zero_copy_times(Workload& recording, const Workload& again) {
    auto other = again.steps.begin();
    for (const Step& step : recording.steps) {
        if (step.kind != Step::Kind::kernel) continue;
        other = std::ranges::find(other, again.steps.end(), Step::Kind::kernel, &Step::kind);
        if (other == again.steps.end()) return;
        Workload::Kernel& kernel = recording.kernels[step.kernel];
        const Workload::Kernel& same = again.kernels[other++->kernel];
        if (same.name == kernel.name && same.zero_copy && same.seconds_per_work.size() > 1)
            kernel.zero_copy_seconds_per_work = same.seconds_per_work[1];
    }
}

std::vector<StepCost> infer_costs(const Workload& workload) {
    std::vector<std::vector<double>> cached;
    cached.reserve(workload.devices.size());
    for (const Workload::Device& device : workload.devices)
        cached.push_back(cached_bytes(workload, device.cache_bytes));
    std::vector<StepCost> costs(workload.steps.size());
    for (std::size_t index = 0; index < costs.size(); ++index) {
        const Step& step = workload.steps[index];
        if (step.kind != Step::Kind::kernel) continue;
        const Workload::Kernel& kernel = workload.kernels[step.kernel];
        Touched bytes{0, 0};
        for (const Workload::Access& access : step.accesses) {
            const auto [read, written] = touched_by(step, access);
            bytes = {bytes.read + read, bytes.written + written};
        }
        const auto first_of = [&](DeviceKind kind, auto find) -> std::optional<Finding> {
            for (std::size_t device = 0; device < kernel.seconds_per_work.size(); ++device) {
                const std::optional<double> seconds = kernel.seconds_per_work[device];
                if (seconds && workload.devices[device].kind == kind)
                    return find(Observed{workload.devices[device], kernel, step, *seconds * step.work, bytes,
                                         cached[device][index]});
            }
            return std::nullopt;
        };
        const std::optional<Finding> on_gpu = first_of(DeviceKind::gpu, find_on_gpu);
        std::optional<Finding> on_cpu = first_of(DeviceKind::cpu, find_on_cpu);
        // An emulated device's times are those of a host thread, and only the last resort.
        if (!on_cpu && !on_gpu) on_cpu = first_of(DeviceKind::emulated, find_on_cpu);
        costs[index] = combine(on_cpu, on_gpu, bytes.read + bytes.written);
    }
    return costs;
}

}  // namespace tandem::lab
