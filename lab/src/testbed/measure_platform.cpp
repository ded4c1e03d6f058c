#include <tandem/scheduler/governor.hpp>

#include "simulator/constants.hpp"
#include "testbed/power_meter.hpp"
#include "testbed/probes.hpp"
#include "text.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tandem::lab {
namespace {

constexpr int repeat = 7;
/// A sample of launches is over in a millisecond, so one disturbance could spoil a few in a row.
constexpr int repeat_of_brief = 51;
constexpr double power_seconds = 1.2;

/// To three digits, which is more than a second run would confirm.
Value measured(double number) {
    const double unit = std::pow(10, 2 - std::floor(std::log10(std::max(number, 1e-3))));
    return {std::max(std::round(number * unit) / unit, 1e-3), Origin::measured};
}

Value measured(const Samples& samples) {
    return measured(median(samples));
}

/// No sensor tells the voltages, so they are those of a typical processor.
std::vector<ClockState> assume_clocks(double highest_megahertz) {
    std::vector<ClockState> states;
    for (const auto& [part, volts] : {std::pair{0.4, 0.7}, {0.55, 0.74}, {0.7, 0.8}, {0.85, 0.89}, {1, 1}})
        states.push_back({std::round(part * highest_megahertz), volts});
    return states;
}

void measure_draw(Runtime& runtime, DeviceId device, Processor& processor) {
    const auto draw = [&](const std::function<void()>& run) {
        const Sustained sustained = measure_power(runtime, {device}, run, power_seconds, repeat);
        return sustained.meters.empty() ? 0 : median(sustained.meters.front().watts);
    };
    const DevicePower sensor = runtime.power()[device];
    if (!sensor.joules || sensor.scope == EnergyScope::whole_chip) return;
    const Value idle = measured(draw({}));
    const Value busy = measured(draw([&] { Probes{runtime, 50}.gflops(device); }));
    if (busy.number <= idle.number) return;
    processor.idle_watts = idle;
    processor.busy_watts = busy;
}

/// Its size is the one at which half of what is read again comes from it.
void measure_cache(Probes& probes, DeviceId device, Processor& processor) {
    constexpr Index span_of_sizes = 128;
    const auto seconds_for = [&](Index bytes) { return 1 / median(probes.rereading(device, bytes)); };
    Index bytes = probes.largest_bytes() / span_of_sizes;
    const double hitting = seconds_for(bytes);
    const double missing = seconds_for(probes.largest_bytes());
    if (missing < detail::tuning::change_factor * hitting) return;
    const double half = (hitting + missing) / 2;
    double below = hitting;
    double above = hitting;
    for (; above < half; bytes *= 2)
        below = std::exchange(above, 2 * bytes < probes.largest_bytes() ? seconds_for(2 * bytes) : missing);
    processor.cache_mb = measured(static_cast<double>(bytes) * 1e-6 / std::exp2((above - half) / (above - below)));
    processor.cache_gb_per_second = measured(1 / hitting);
}

void measure_processor(Runtime& runtime, const DeviceInfo& device, bool with_power, Processor& processor) {
    const PowerDraw guess = detail::hardware::draw_of(device);
    processor.model = device.model;
    processor.units = {static_cast<double>(device.compute_units), Origin::measured};
    processor.idle_watts = {std::round(guess.idle_watts)};
    processor.busy_watts = {std::round(guess.busy_watts)};
    if (with_power) measure_draw(runtime, device.id, processor);
    const double hertz = runtime.power()[device.id].highest_clock_hertz.value_or(device.clock_hertz);
    processor.clocks = assume_clocks(hertz >= 1e8 ? hertz * 1e-6 : 2500);

    Probes probes{runtime, repeat};
    const MemoryFigures own = probes.memory(device.id, Placement::mirrored);
    // Any other thread holds up one of those that fill all cores, and nothing makes a run too fast.
    processor.gflops = measured(std::ranges::max(Probes{runtime, repeat_of_brief}.gflops(device.id)));
    processor.memory_gb_per_second = measured(own.read);
    processor.memory_latency_ns = measured(own.latency);
    Probes launching{runtime, repeat_of_brief};
    processor.launch_us = measured(launching.launch(device.id, false));
    processor.chained_launch_us = measured(launching.chained_launch(device.id));
    measure_cache(probes, device.id, processor);
}

Gpu measure_gpu(Runtime& runtime, const DeviceInfo& device, bool with_power) {
    Gpu gpu;
    measure_processor(runtime, device, with_power, gpu);
    gpu.integrated = device.integrated;
    Probes probes{runtime, repeat};
    const MemoryFigures host = probes.memory(device.id, Placement::zero_copy);
    gpu.host_gb_per_second = measured(host.read);
    gpu.host_latency_ns = measured(host.latency);
    gpu.host_both_ways_gb_per_second = measured(probes.both_ways(device.id));
    gpu.items_in_flight = measured(median(probes.small_items(device.id)) *
                                   (gpu.memory_latency_ns.number * 1e-9 + assumed::item_turnover_seconds));
    gpu.capacity_gb = measured(static_cast<double>(device.memory_bytes) * 1e-9);
    gpu.link_gb_per_second =
        measured((median(probes.copies(device.id, false)) + median(probes.copies(device.id, true))) / 2);
    gpu.copy_latency_us =
        measured(median(Probes{runtime, repeat_of_brief}.launch(device.id, true)) - gpu.launch_us.number);
    return gpu;
}

}  // namespace

Platform measure_platform(const DeviceLists& devices, bool with_power) {
    Runtime runtime{devices.of(Mix::both)};
    const std::vector<DeviceInfo> all = runtime.devices();
    Platform platform{.name = all.back().model,
                      .description = "Measured on " + blank_result(Way::measured).date.substr(0, 10) + "."};
    measure_processor(runtime, all.front(), with_power, platform.cpu);
    platform.host_gb_per_second = platform.cpu.memory_gb_per_second;
    for (const DeviceInfo& device : std::span{all}.subspan(1)) {
        if (device.kind == DeviceKind::emulated)
            platform.description += " " + device.name + " is emulated, so its figures are not a GPU's.";
        const double own =
            platform.gpus.emplace_back(measure_gpu(runtime, device, with_power)).host_gb_per_second.number;
        const Value joint = measured(
            Probes{runtime, repeat}.joint_reading(device.id, own / (own + platform.cpu.memory_gb_per_second.number)));
        platform.host_gb_per_second.number = std::max({platform.host_gb_per_second.number, joint.number, own});
    }
    return platform;
}

Platform Platform::measure(const std::string& devices) {
    return measure_platform(DeviceLists{devices}, true);
}

}  // namespace tandem::lab
