#pragma once

#include <tandem/scheduler/scheduler.hpp>

#include <functional>
#include <vector>

namespace tandem::test {

/// Runs the real cost model, policy and split in virtual time: devices are numbers, and nothing computes.
class VirtualMachine {
public:
    struct Outcome {
        double seconds = 0;
        std::vector<Index> slices_by_device;
        std::vector<Range> chunks;
    };

    static constexpr double accelerator_overhead_seconds = 10e-6;

    /// What each device would take for the whole grid. Device 0 is the CPU.
    explicit VirtualMachine(std::vector<double> whole_seconds);

    Outcome run(const Policy& policy = *adaptive());

    /// The time of the last of `count` runs.
    double seconds_after(int count);

    /// Keeps so many runs in flight on device 1, where they overlap in full. Returns the wait that the last was told.
    double wait_seconds_in_stream(int in_flight, int count);

    /// Between runs, all of these may change.
    std::vector<double> seconds;
    detail::Split::Work work{.slices = 1'000'000, .granule = 100};
    bool divisible = true;
    /// No chunk of the CPU is briefer, as when one slice keeps one thread that long.
    double least_cpu_seconds = 0;
    /// What a split takes beyond the work of its devices.
    double split_delay_seconds = 0;
    /// What a chunk of an accelerator takes however small it is.
    double least_accelerator_seconds = 0;
    /// The part of the whole cost that lies below a point of the grid, both from 0 to 1.
    std::function<double(double)> cost_below = [](double point) { return point; };
    /// Says where the data lies.
    std::function<void(Candidate&)> adjust = [](Candidate&) {};

private:
    class Run;

    void start(const Policy& policy, detail::Plan& plan);

    detail::Scheduler scheduler_;
    double now_ = 0;
};

}  // namespace tandem::test
