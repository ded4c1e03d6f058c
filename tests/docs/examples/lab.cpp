// The examples of docs/reference/lab.md.

#include <tandem/lab.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>

#include "kernels.hpp"

namespace lab_examples {

using namespace tandem;
using namespace tandem::lab;
using namespace kernel_examples;

// Shows: Job
Job make_doubling(Runtime& runtime, Index size, Placement placement) {
    const auto queue = std::make_shared<Queue>(runtime);
    const auto x = std::make_shared<Buffer<float>>(runtime, size, placement);
    const auto prepare = [=] { std::ranges::fill(x->overwrite(), 1.0f); };
    const auto double_all = [=] {
        queue->dispatch(Grid{size}, Scale{2}, updates(*x, each));
        x->read();  // brings the results to the host
    };
    return {.prepare = prepare, .run = double_all, .check = [=] { return x->read()[size - 1] == 2; }};
}

// Shows: Subject
Result find_overhead() {
    const Subject subject{.name = "doubling", .sizes = {1 << 10, 1 << 16, 1 << 22}, .make = make_doubling};
    return run("overhead", subject);
}

// Shows: compare, Contest, Standing, to_table, simulator_error
void choose_a_machine() {
    const Platform platforms[] = {Platform::load("strix-halo"), Platform::load("desktop")};
    const Result result = compare(platforms, Workload::load("work.json"));
    const Contest& contest = result.contests.front();
    for (const Standing& one : contest.standings)
        std::cout << one.machine << ": " << one.seconds << " s, give or take " << simulator_error * one.seconds << '\n';
    std::cout << to_table(contest).back().back() << '\n' << result.summary << '\n';
}

// Shows: sweep, Variation, write_csv
void try_faster_links() {
    const Result result = sweep(Platform::load("desktop"), Variation{"link_gb_per_second", {25, 55, 110}});
    write_csv({&result, 1}, std::cout);
}

// Shows: record_own_workloads
void record_here() {
    record_own_workloads("recordings", "cpu,gpu0");
}

// Shows: run, Options, Result
void simulate_on_an_apu() {
    const Options options{.platform = Platform::load("kaveri"), .repeat = 9};
    const Result result = run("split", options);
    std::ofstream{"split.json"} << result.to_json();
}

// Shows: experiments, Experiment
void list_experiments() {
    for (const Experiment& experiment : experiments())
        std::cout << experiment.name << ": " << experiment.summary << '\n';
}

// Shows: Figure, Series, Point, Axis, Summary, summarize
void print_medians(const Figure& figure) {
    for (const Series& series : figure.series) {
        for (const Point& point : series.points) {
            const Summary summary = summarize(point.samples);
            std::cout << series.name << " at " << point.x << ": " << summary.median << ' ' << figure.y.unit << '\n';
        }
    }
}

// Shows: Advice, Bound, Way, to_string
void print_advice(const Result& result) {
    std::cout << result.machine << ", " << to_string(result.way) << '\n';
    for (const Advice& advice : result.advice) {
        std::cout << advice.kernel << " on " << advice.device << " is bound by " << to_string(advice.bound) << '\n';
    }
}

// Shows: to_html, to_svg, to_csv
void compare_machines() {
    const Result results[] = {Result::load("laptop.json"), Result::load("server.json")};
    std::ofstream{"page.html"} << to_html(results);
    std::ofstream{"samples.csv"} << to_csv(results);
    std::ofstream{"first.svg"} << to_svg(results[0].figures.at(0), results[0]);
}

// Shows: check_devices, DeviceCheck
void print_failures(Runtime& runtime) {
    for (const DeviceCheck& check : check_devices(runtime)) {
        if (!check.failure.empty()) std::cerr << check.device << ", " << check.subject << ": " << check.failure << '\n';
    }
}

// Shows: Platform, Processor, Gpu, Value, Origin, ClockState
Platform imagine_an_upgrade() {
    Platform platform = Platform::load("k20");
    platform.cpu.clocks = {ClockState{1200, 0.8}, ClockState{3600, 1.2}};
    for (Gpu& gpu : platform.gpus) gpu.link_gb_per_second = Value{25, Origin::assumed};
    return platform;
}

// Shows: Simulator, SimulatorOptions, SimulatedRun
void replay_elsewhere() {
    const Workload workload = Workload::load("work.json");
    Simulator simulator{Platform::load("llano"), SimulatorOptions{.objective = least_energy}};
    simulator.run(workload);  // the scheduler learns
    const SimulatedRun second = simulator.run(workload);
    std::cout << second.seconds << " s, " << second.joules() << " J\n";
}

// Shows: add_zero_copy_times
Workload from_two_recordings() {
    Workload work = Workload::load("on-gpu0.json");
    add_zero_copy_times(work, Workload::load("on-gpu0-with-integrated.json"));
    return work;
}

}  // namespace lab_examples
