#include "experiments/session.hpp"

#include <algorithm>
#include <map>

namespace tandem::lab {
namespace {

constexpr double least_gain = 1.001;
constexpr std::size_t most_kernels = 8;
/// A kernel that would gain this much from a larger grid alone is bound by that, whatever else would help.
constexpr double least_gain_of_more_work = 1.5;

/// The costliest first.
std::vector<std::string> kernels_of(const Workload& workload) {
    std::map<std::string, double> seconds;
    for (const Workload::Step& step : workload.steps) {
        if (step.kind != Workload::Step::Kind::kernel) continue;
        const Workload::Kernel& kernel = workload.kernels[step.kernel];
        seconds[kernel.name] += *std::ranges::max(kernel.seconds_per_work) * step.work;
    }
    std::vector<std::string> names;
    names.reserve(seconds.size());
    for (const auto& [name, total] : seconds) names.push_back(name);
    std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return seconds[name]; });
    names.resize(std::min(names.size(), most_kernels));
    return names;
}

double simulate(const Platform& platform, const Recording& recording, const SimulatorOptions& options) {
    Simulator simulator{platform, options};
    double seconds = 0;
    for (int run = 0; run < 3; ++run) {
        simulator.run(recording.prepare);
        seconds = simulator.run(recording.run).seconds;
    }
    return std::max(seconds, 1e-9);
}

Bound bound_of(const Advice& advice) {
    const auto most = std::ranges::max_element(advice.gains);
    // Where no relief gains anything, the kernel is too brief for the job to wait for it.
    if (*most < least_gain || advice.gains.back() >= least_gain_of_more_work) return Bound::too_little_work;
    return static_cast<Bound>(most - advice.gains.begin());
}

void note_source(Result& result, const Workload& workload) {
    const auto gpu = std::ranges::find(workload.devices, DeviceKind::gpu, &Workload::Device::kind);
    const std::string note =
        gpu != workload.devices.end()
            ? "The kernels were recorded on " + workload.devices.front().model + " and " + gpu->model + "."
            : "The kernels were recorded on " + workload.devices.front().model +
                  " alone, and are taken to reach the same part of a GPU's peak.";
    if (result.way == Way::simulated && std::ranges::find(result.notes, note) == result.notes.end())
        result.notes.push_back(note);
}

}  // namespace

void advise(Session& session, const Entry& entry) {
    session.announce("what bounds " + entry.specimen->subject.name);
    const Platform& platform = session.testbed.platform();
    const Recording recording = session.testbed.recording_of(entry);
    note_source(session.result, recording.run);
    for (const std::string& kernel : kernels_of(recording.run)) {
        for (DeviceId device = cpu_device; device <= (platform.gpus.empty() ? 0 : 1); ++device) {
            SimulatorOptions options{.devices = {device}, .placement = entry.placement};
            const double seconds = simulate(platform, recording, options);
            Advice advice{kernel, device == cpu_device ? "CPU" : "GPU"};
            for (std::size_t bound = 0; bound < advice.gains.size(); ++bound) {
                options.relief = {kernel, static_cast<Bound>(bound)};
                advice.gains[bound] = seconds / simulate(platform, recording, options);
            }
            advice.bound = bound_of(advice);
            session.result.advice.push_back(std::move(advice));
        }
    }
}

}  // namespace tandem::lab
