#pragma once

#include <tandem/lab.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::lab {

/// The host writes an input, one kernel turns it into an output of the same size, and the host reads that. It was
/// recorded on a CPU of 1 GFLOPS with memory so fast that all its time was arithmetic.
inline Workload one_kernel(double operations, Index bytes) {
    using Kind = Workload::Step::Kind;
    constexpr Index items = 1'000'000;
    const Range all{0, bytes};
    return {.devices = {{DeviceKind::cpu, "recorder", 1, 1e9, 1e20, 1e20}},
            .buffers = {{bytes}, {bytes}},
            .kernels = {{"kernel", {operations / 1e9}}},
            .steps = {{.kind = Kind::host_access, .accesses = {{0, AccessMode::overwrite, all}}},
                      {.accesses = {{0, AccessMode::read, all, true}, {1, AccessMode::overwrite, all, true}},
                       .items = items,
                       .slices = items,
                       .granule = 100,
                       .cpu_pieces = items},
                      {.kind = Kind::host_access, .accesses = {{1, AccessMode::read, all}}}}};
}

inline const Figure& figure_about(const Result& result, std::string_view words) {
    for (const Figure& figure : result.figures) {
        if (figure.title.find(words) != std::string::npos) return figure;
    }
    throw Error("no figure is about " + std::string{words});
}

/// For each goal, the percentage of an exhaustive search's best that each of the planner's runs reaches on such a
/// kernel, with so many operations for each byte that it reads or writes.
inline std::vector<Series> planner_against_search(const std::string& platform, double operations_per_byte) {
    constexpr Index bytes = 100'000'000;
    const Result result = run("power", one_kernel(2 * bytes * operations_per_byte, bytes),
                              {.platform = Platform::load(platform), .repeat = 1, .hold_seconds = 0.1});
    return figure_about(result, "against a search").series;
}

}  // namespace tandem::lab
