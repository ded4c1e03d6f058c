#include "experiments/session.hpp"
#include "text.hpp"

namespace tandem::lab {

void run_memory(Session& session) {
    Figure bandwidth{"Bandwidth", Figure::Kind::bars, {}, {"bandwidth", "GB/s"}, {}, {{"reading"}, {"writing"}}};
    Figure latency{"Latency", Figure::Kind::bars, {}, {"time for a load that depends on the last", "ns"},
                   {},        {{"latency"}}};
    const auto probe = [&](const std::string& label, Mix side, Placement placement) {
        session.announce(label);
        const MemoryFigures figures = session.testbed.probe_memory(side, placement);
        bandwidth.series[0].points.push_back({0, label, figures.read});
        bandwidth.series[1].points.push_back({0, label, figures.write});
        latency.series[0].points.push_back({0, label, figures.latency});
        return std::pair{median(figures.read), median(figures.latency)};
    };
    const auto [cpu_rate, cpu_wait] = probe("CPU, host memory", Mix::cpu, Placement::zero_copy);
    bandwidth.finding = "The CPU reads " + rounded(cpu_rate) + " GB/s. ";
    latency.finding = "The CPU waits " + rounded(cpu_wait) + " ns for a load. ";
    if (session.testbed.has_gpu()) {
        const auto [far_rate, far_wait] = probe("GPU, host memory", Mix::gpu, Placement::zero_copy);
        const auto [own_rate, own_wait] = probe("GPU, its own memory", Mix::gpu, Placement::mirrored);
        const Samples downloads = session.testbed.probe_copies(true);
        bandwidth.series[0].points.push_back({0, "CPU, GPU memory by copy", downloads});
        bandwidth.series[1].points.push_back({0, "CPU, GPU memory by copy", session.testbed.probe_copies(false)});
        bandwidth.finding += "The GPU reads its own memory " + times(own_rate / far_rate) +
                             " as fast as the host's, and a copy back runs at " + rounded(median(downloads)) + " GB/s.";
        latency.finding += "The GPU waits " + rounded(own_wait) + " ns in its own memory and " + rounded(far_wait) +
                           " ns in the host's.";
    } else {
        bandwidth.finding += no_gpu;
        latency.finding += no_gpu;
    }
    if (session.result.way == Way::simulated)
        session.result.notes.emplace_back(
            "These are the platform's own figures, which do not tell reading from writing.");
    session.result.warm_up_runs = session.result.way == Way::simulated ? 0 : 2;
    session.result.figures = {bandwidth, latency};
}

}  // namespace tandem::lab
