#include "testbed/power_meter.hpp"

#include <tandem/devices/timing.hpp>

#include <algorithm>
#include <future>
#include <map>
#include <thread>

namespace tandem::lab {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// A few of NVML's updates.
constexpr double least_stretch_seconds = 0.3;
constexpr double longest_update_seconds = 0.15;

struct Reading {
    double time;
    /// By scope: the joules, and whether they are an estimate.
    std::map<EnergyScope, std::pair<double, bool>> meters = {};
};

Reading read(const Runtime& runtime, DeviceSet devices) {
    Reading reading{};
    for (const DevicePower& device : runtime.power()) {
        if (!device.joules || !devices.contains(device.device)) continue;
        reading.meters[device.scope].first += *device.joules;
        reading.meters[device.scope].second |= device.is_estimate;
    }
    if (reading.meters.contains(EnergyScope::whole_chip)) reading.meters.erase(EnergyScope::cpu_package);
    reading.time = detail::now_seconds();
    return reading;
}

/// The first that shows a change of every counter, so that its time is that of their update.
Reading read_update(const Runtime& runtime, DeviceSet devices) {
    const Reading first = read(runtime, devices);
    Reading reading = first;
    const auto is_unchanged = [&](const auto& meter) {
        return first.meters.contains(meter.first) && first.meters.at(meter.first) == meter.second;
    };
    for (; std::ranges::any_of(reading.meters, is_unchanged) && reading.time - first.time < longest_update_seconds;
         reading = read(runtime, devices))
        std::this_thread::sleep_for(1ms);
    return reading;
}

/// How many runs had been done by `time`, with a part of the one under way.
double runs_by(const std::vector<double>& end_times, double time) {
    const auto next = std::ranges::upper_bound(end_times, time);
    if (next == end_times.begin() || next == end_times.end())
        return next == end_times.begin() ? 0 : static_cast<double>(end_times.size() - 1);
    return static_cast<double>(next - end_times.begin() - 1) + (time - next[-1]) / (*next - next[-1]);
}

}  // namespace

Sustained measure_power(const Runtime& runtime, DeviceSet devices, const std::function<void()>& run, double seconds,
                        int stretches) {
    stretches = std::clamp(static_cast<int>(seconds / least_stretch_seconds), 1, stretches);
    std::vector<double> end_times{detail::now_seconds()};
    std::future<std::vector<Reading>> sampler = std::async(std::launch::async, [&] {
        std::vector<Reading> readings{read_update(runtime, devices)};
        for (int stretch = 1; stretch <= stretches; ++stretch) {
            std::this_thread::sleep_for(
                Seconds{readings.front().time + seconds * stretch / stretches - detail::now_seconds()});
            readings.push_back(read_update(runtime, devices));
        }
        return readings;
    });
    while (run && sampler.wait_for(0s) != std::future_status::ready) {
        run();
        end_times.push_back(detail::now_seconds());
    }
    const std::vector<Reading> readings = sampler.get();

    Sustained sustained;
    for (const auto& [scope, meter] : readings.front().meters) {
        if (std::ranges::all_of(readings,
                                [scope = scope](const Reading& reading) { return reading.meters.contains(scope); }))
            sustained.meters.push_back({scope, {}, meter.second});
    }
    for (auto last = readings.begin() + 1; last != readings.end(); ++last) {
        const double span = last->time - last[-1].time;
        sustained.runs_per_second.push_back((runs_by(end_times, last->time) - runs_by(end_times, last[-1].time)) /
                                            span);
        for (Sustained::Meter& meter : sustained.meters)
            meter.watts.push_back(
                std::max(last->meters.at(meter.scope).first - last[-1].meters.at(meter.scope).first, 0.0) / span);
    }
    return sustained;
}

}  // namespace tandem::lab
