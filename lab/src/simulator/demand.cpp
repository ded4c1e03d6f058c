#include "simulator/demand.hpp"

#include <tandem/scheduler/scheduler.hpp>

#include "platform/defaults.hpp"
#include "simulator/constants.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

/// For a chunk that has this part of the cores.
Demand demand_on_cores(const ChunkShape& chunk, const Processor& cpu, double part) {
    const double threads = part * cpu.units.number;
    const double serial = chunk.relief == Bound::too_little_work ? 0 : chunk.cost.serial_operations * (threads - 1);
    const double operations = chunk.relief == Bound::arithmetic ? 0 : (chunk.cost.operations + serial) * chunk.share;
    const double factor = chunk.relief == Bound::memory ? 0 : chunk.cost.traffic_factor;
    const double cached = chunk.cost.is_without_cache ? chunk.own_cached : 0;
    const double memory_rate =
        cpu.memory_gb_per_second.number * 1e9 * std::min(assumed::core_bandwidth_factor * part, 1.0);
    // A factor above 1 is for waiting, which takes nothing from the other devices.
    return {operations / (cpu.gflops.number * 1e9 * part),
            factor * ((chunk.own - cached) / memory_rate + cached / (cache_rate_of(cpu) * part)),
            std::min(factor, 1.0) * (chunk.own - cached)};
}

/// For what a kernel reads and writes of the host's memory. A link carries both at once.
double seconds_over_link(Touched bytes, const Gpu& gpu) {
    const double each_way = std::min(bytes.read, bytes.written);
    return (bytes.read + bytes.written - 2 * each_way) / (gpu.host_gb_per_second.number * 1e9) +
           2 * each_way / both_ways_rate_of(gpu);
}

}  // namespace

Demand demand_on_cpu(ChunkShape& chunk, const Processor& cpu) {
    const double one_core = 1 / cpu.units.number;
    const Demand alone = demand_on_cores(chunk, cpu, one_core);
    const double pieces = std::ceil(static_cast<double>(chunk.step.cpu_pieces) * chunk.share);
    if (chunk.relief != Bound::too_little_work) chunk.units = std::min(chunk.units, pieces * one_core);
    if (detail::is_too_brief_to_share(std::max(alone.arithmetic_seconds, alone.transfer_seconds), true))
        chunk.units = one_core;
    if (chunk.units <= one_core) return alone;
    const Demand shared = demand_on_cores(chunk, cpu, chunk.units);
    // Each thread that joins brings in others.
    const double joining =
        chunk.relief == Bound::overhead ? 0 : std::log2(chunk.units / one_core) * chained_launch_of(cpu, false);
    return {shared.arithmetic_seconds + joining, shared.transfer_seconds + joining, shared.host_bytes};
}

Demand demand_on_gpu(const ChunkShape& chunk, const Gpu& gpu) {
    const bool is_own_free = chunk.relief == Bound::memory;
    const bool is_host_free = chunk.relief == (gpu.integrated ? Bound::memory : Bound::link);
    const double factor = is_own_free ? 0 : chunk.cost.traffic_factor;
    const double own_cached = chunk.cost.is_without_cache ? chunk.own_cached : 0;
    const double own = factor * (chunk.own - own_cached);
    const double host_cached = is_host_free ? 0 : chunk.host_cached + chunk.read_ahead;
    const Touched far = is_host_free ? Touched{0, 0} : Touched{chunk.host.read - host_cached, chunk.host.written};
    Demand demand{
        .transfer_seconds = own / (gpu.memory_gb_per_second.number * 1e9) + seconds_over_link(far, gpu) +
                            (factor * own_cached + host_cached) / cache_rate_of(gpu),
        .host_bytes = far.read + far.written + (is_host_free ? 0 : chunk.read_ahead) + (gpu.integrated ? own : 0)};

    if (chunk.own == 0 && !is_host_free && !gpu.coherent && !gpu.shares_cache) {
        demand.transfer_seconds = std::max(
            {demand.transfer_seconds, chunk.share * chunk.cost.uncached_bytes / (gpu.host_gb_per_second.number * 1e9),
             chunk.cost.uncached_waits * gpu.host_latency_ns.number * 1e-9});
    }

    const auto all_items = static_cast<double>(chunk.step.items);
    const double items = all_items * chunk.share;
    const double in_flight = gpu.items_in_flight.number;
    const Ramp ramp{gpu.units.number, chunk.has_workgroups};
    // A platform that does not say how many items are in flight is a plain roofline, which fills as the scheduler
    // expects.
    double charged = in_flight > 0
                         ? std::max(items, ramp.least) + ramp.tail
                         : std::max(items, 1 / detail::hardware::occupancy(DeviceKind::gpu, gpu.units.number, 1));
    if (chunk.overlaps || chunk.relief == Bound::too_little_work) charged = items;
    if (chunk.relief != Bound::arithmetic)
        demand.arithmetic_seconds = chunk.cost.operations * charged / all_items / (gpu.gflops.number * 1e9);
    if (in_flight == 0) return demand;

    // By Little's law. An item that waits leaves its place unused, so this comes on top of the arithmetic.
    double latency_ns = is_own_free ? 0 : gpu.memory_latency_ns.number;
    if (chunk.host.read > 0 && !is_host_free)
        latency_ns = std::lerp(gpu.host_latency_ns.number, assumed::cache_latency_part * latency_ns,
                               host_cached / chunk.host.read);
    demand.arithmetic_seconds += (items / in_flight + 1) * holding_seconds(chunk.step, latency_ns * 1e-9);
    return demand;
}

// It goes at its own rate for as long as the chunk lasts, and the GPU fetches the rest itself.
double bytes_read_ahead(const ChunkShape& chunk, const Processor& cpu, const Gpu& gpu) {
    const double rate = cpu.memory_gb_per_second.number * 1e9;
    const double missing = chunk.host.read - chunk.host_cached;
    const double beside_fetching = missing * rate / (rate + gpu.host_gb_per_second.number * 1e9);
    return std::clamp(demand_on_gpu(chunk, gpu).arithmetic_seconds * rate, beside_fetching, missing);
}

}  // namespace tandem::lab
