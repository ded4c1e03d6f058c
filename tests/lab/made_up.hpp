#pragma once

#include "../../bench/planner/one_kernel.hpp"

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

inline SimulatedRun last_of(int runs, Simulator& simulator, const Workload& workload) {
    for (int run = 1; run < runs; ++run) simulator.run(workload);
    return simulator.run(workload);
}

inline SimulatedRun last_of(int runs, Simulator&& simulator, const Workload& workload) {
    return last_of(runs, simulator, workload);
}

}  // namespace tandem::lab
