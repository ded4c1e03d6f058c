#include "simulator/kernel_cost.hpp"

#include <tandem/scheduler/hardware.hpp>

#include <algorithm>

namespace tandem::lab {
namespace {

/// A kernel that took no longer than its memory traffic over this was bound by memory.
constexpr double memory_bound_part = 0.6;
/// Its arithmetic was hidden, and is taken to be this much.
constexpr double hidden_operations_per_byte = 0.25;
/// A core alone gets about this many times its even part of the memory's bandwidth.
constexpr double core_bandwidth_factor = 2;

/// A GPU's time for a kernel starts about this part of a launch before the kernel does.
constexpr double timed_part_of_launch = 0.5;
constexpr double least_own_part = 0.1;

/// An emulated device's times are those of a host thread, and only the last resort.
std::size_t choose_source(const Workload& workload, const Workload::Kernel& kernel, DeviceKind kind) {
    std::pair<int, std::size_t> best{3, 0};
    for (std::size_t device = 0; device < kernel.seconds_per_work.size(); ++device) {
        const DeviceKind own = workload.devices[device].kind;
        if (kernel.seconds_per_work[device])
            best = std::min(best, {own == kind ? 0 : own != DeviceKind::emulated ? 1 : 2, device});
    }
    return best.second;
}

/// A platform that has the recording device knows its rates better than the recorder's estimate.
Workload::Device with_known_rates(Workload::Device device, const Platform& platform) {
    const auto take = [&](const Processor& processor, const Value& host_rate) {
        if (processor.model != device.model || processor.units.number != device.units) return;
        device.operations_per_second = processor.gflops.number * 1e9;
        device.memory_bytes_per_second = processor.memory_gb_per_second.number * 1e9;
        device.host_bytes_per_second = host_rate.number * 1e9;
    };
    take(platform.cpu, platform.cpu.memory_gb_per_second);
    for (const Gpu& gpu : platform.gpus) take(gpu, gpu.host_gb_per_second);
    return device;
}

/// The simulator adds the launch itself. It is known only if the platform has the recording GPU.
double without_launch(double seconds, const Workload::Device& device, const Platform& platform) {
    const auto gpu = std::ranges::find(platform.gpus, device.model, &Gpu::model);
    if (device.kind != DeviceKind::gpu || gpu == platform.gpus.end()) return seconds;
    return std::max(seconds - timed_part_of_launch * gpu->launch_us.number * 1e-6, least_own_part * seconds);
}

}  // namespace

double saturating_share(const Workload::Step& step, DeviceKind kind, double units) {
    return 1 / detail::hardware::occupancy(kind, units, kind == DeviceKind::gpu ? step.items : step.cpu_pieces);
}

KernelCost infer_cost(const Workload& workload, const Workload::Step& step, const Platform& platform, DeviceKind kind) {
    const Workload::Kernel& kernel = workload.kernels[step.kernel];
    const std::size_t source = choose_source(workload, kernel, kind);
    const Workload::Device device = with_known_rates(workload.devices[source], platform);
    const double seconds = without_launch(*kernel.seconds_per_work[source] * step.work, device, platform);
    double bytes = 0;
    for (const Workload::Access& access : step.accesses)
        bytes += static_cast<double>(access.bytes.size()) * (access.mode == AccessMode::update ? 2 : 1);

    const double memory_seconds =
        bytes / (kernel.zero_copy ? device.host_bytes_per_second : device.memory_bytes_per_second);
    const double operations =
        seconds * device.operations_per_second / std::max(saturating_share(step, device.kind, device.units), 1.0);
    if (bytes == 0 || memory_seconds < memory_bound_part * seconds) return {operations, 1};
    // What the caches of one kind of device spared says nothing of the other's.
    return {std::min(operations, hidden_operations_per_byte * bytes),
            device.kind == kind ? seconds / memory_seconds : 1};
}

Demand demand_of(const KernelCost& cost, const Workload::Step& step, const ChunkShape& chunk, const Hardware& hardware,
                 std::optional<Bound> relief) {
    const Processor& processor = hardware.processor(chunk.device);
    const bool is_cpu = chunk.device == cpu_device;
    const double least_share =
        saturating_share(step, is_cpu ? DeviceKind::cpu : DeviceKind::gpu, processor.units.number * chunk.units);
    const double busy_share = relief == Bound::too_little_work ? chunk.share : std::max(chunk.share, least_share);
    const double arithmetic_seconds = cost.operations * busy_share / (processor.gflops.number * 1e9 * chunk.units);
    Demand demand{relief == Bound::arithmetic ? 0 : arithmetic_seconds};

    const double own_bytes = relief == Bound::memory ? 0 : chunk.own_bytes * chunk.share * cost.traffic_factor;
    const double memory_rate = processor.memory_gb_per_second.number * 1e9;
    if (is_cpu) {
        demand.host_bytes = relief == Bound::memory ? 0 : chunk.host_bytes * chunk.share * cost.traffic_factor;
        demand.transfer_seconds =
            demand.host_bytes / (memory_rate * std::min(core_bandwidth_factor * chunk.units, 1.0));
        // A fraction of it means that caches served the rest, and took nothing from the others.
        demand.host_bytes *= std::min(cost.traffic_factor, 1.0);
        return demand;
    }
    const Gpu& gpu = hardware.gpu(chunk.device);
    // A GPU's caches do not spare it the way to the host.
    const double far_bytes =
        relief == (gpu.integrated ? Bound::memory : Bound::link) ? 0 : chunk.host_bytes * chunk.share;
    // A link carries reads and writes at the same time.
    const double written_bytes = std::min(chunk.written_host_bytes * chunk.share, far_bytes);
    const double queued_bytes = gpu.integrated ? far_bytes : std::max(far_bytes - written_bytes, written_bytes);
    demand.transfer_seconds = own_bytes / memory_rate + queued_bytes / (gpu.host_gb_per_second.number * 1e9);
    demand.host_bytes = far_bytes + (gpu.integrated ? own_bytes : 0);
    return demand;
}

}  // namespace tandem::lab
