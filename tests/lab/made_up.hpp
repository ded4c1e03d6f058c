#pragma once

#include <tandem/lab.hpp>

namespace tandem::lab {

/// Round figures: the CPU does 100 GFLOPS and 20 GB/s, the GPU 300 and 200, over a link of 10 GB/s.
inline Platform round_platform() {
    const std::vector<ClockState> clocks{{1000, 0.8}, {1500, 0.9}, {2000, 1}};
    Gpu gpu{{"made-up GPU", {8}, {300}, {200}, {}, {20}, {120}, clocks}};
    gpu.host_gb_per_second = {5};
    gpu.link_gb_per_second = {10};
    gpu.launch_us = {10};
    return {.name = "round",
            .host_gb_per_second = {40},
            .cpu = {"made-up CPU", {4}, {100}, {20}, {}, {10}, {50}, clocks},
            .gpus = {gpu}};
}

/// The host writes an input, one kernel turns it into an output of the same size, and the host reads that. It was
/// recorded on a CPU of 1 GFLOPS with memory so fast that all its time was arithmetic.
inline Workload one_kernel(double operations, Index bytes) {
    using Kind = Workload::Step::Kind;
    constexpr Index items = 1'000'000;
    const Range all{0, bytes};
    return {.devices = {{DeviceKind::cpu, "recorder", 1, 1e9, 1e20, 1e20}},
            .buffers = {{bytes}, {bytes}},
            .kernels = {{"kernel", {operations / 1e9}}},
            .steps = {{.kind = Kind::host_access, .accesses = {{0, AccessMode::write, all}}},
                      {.accesses = {{0, AccessMode::read, all, true}, {1, AccessMode::write, all, true}},
                       .items = items,
                       .slices = items,
                       .granule = 100,
                       .cpu_pieces = items},
                      {.kind = Kind::host_access, .accesses = {{1, AccessMode::read, all}}}}};
}

inline SimulatedRun last_of(int runs, Simulator& simulator, const Workload& workload) {
    for (int run = 1; run < runs; ++run) simulator.run(workload);
    return simulator.run(workload);
}

inline SimulatedRun last_of(int runs, Simulator&& simulator, const Workload& workload) {
    return last_of(runs, simulator, workload);
}

inline const Figure& figure_about(const Result& result, std::string_view words) {
    for (const Figure& figure : result.figures) {
        if (figure.title.find(words) != std::string::npos) return figure;
    }
    throw Error("no figure is about " + std::string{words});
}

}  // namespace tandem::lab
