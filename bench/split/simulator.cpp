// Does the lab's simulator predict this machine? Each sample is recorded once, with a fixed split, and then both run
// and simulated on the CPU alone, on the accelerator alone, and on both with the adaptive policy. The platform is
// measured first, by the lab's probes, which have no kernel in common with the samples.
//
// Usage: simulator_bench [DEVICES [NAME-PART [SCALE]]]    (default: cpu,gpu0, every sample, 1)

#include <tandem/lab/simulator.hpp>

#include "../duel.hpp"
#include "command.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>

namespace tandem::bench {
namespace {

constexpr int learning_runs = 5;
constexpr int timed_runs = 7;
/// The simulator knows no first runs, in which threads start and caches fill. A brief sample needs more runs than the
/// above to be past them.
constexpr std::chrono::milliseconds least_phase{40};
constexpr double tolerance = 0.2;

struct Mix {
    const char* name;
    std::shared_ptr<const Policy> policy;
};

struct Score {
    int close = 0;
    int all = 0;
};

void run_once(Program& program) {
    program.prepare();
    program.run();
}

template <class Function>
void repeat(int least_runs, Function function) {
    const auto end = std::chrono::steady_clock::now() + least_phase;
    for (int run = 0; run < least_runs || std::chrono::steady_clock::now() < end; ++run) function();
}

/// One run, without the time that the host spent on `prepare`.
Workload record(const std::string& devices, const Sample& sample) {
    const auto dial = std::make_shared<Dial>();
    Runtime runtime{{.devices = devices, .policy = dial, .records = true}};
    const std::unique_ptr<Program> program = sample.make(runtime);
    // The second turn of each finds the memory pinned and the code loaded.
    for (const double share : {1.0, 0.0, 1.0, 0.0}) {
        dial->set(share);
        repeat(learning_runs, [&] { run_once(*program); });
    }
    runtime.take_workload();
    program->prepare();
    const std::size_t preparing = runtime.take_workload().steps.size();
    run_once(*program);
    Workload recording = runtime.take_workload();
    for (std::size_t step = 0; step <= preparing; ++step) recording.steps[step].delay_seconds = 0;
    return recording;
}

double measure(const std::string& devices, const Sample& sample, const Mix& mix) {
    Runtime runtime{{.devices = devices, .policy = mix.policy}};
    const std::unique_ptr<Program> program = sample.make(runtime);
    run_once(*program);
    repeat(learning_runs - 1, [&] { run_once(*program); });
    Samples samples;
    const auto timed = [&] { program->run(); };
    repeat(timed_runs, [&] {
        program->prepare();
        samples.take(1, timed);
    });
    return samples.quantile(0.5);
}

double predict(const lab::Platform& platform, const Workload& recording, const Mix& mix) {
    lab::Simulator simulator{platform, {.policy = mix.policy}};
    for (int run = 0; run < learning_runs; ++run) simulator.run(recording);
    return 1e6 * simulator.run(recording).seconds;
}

void run_all(const std::string& devices, const std::vector<Sample>& samples) {
    const lab::Platform platform = lab::Platform::measure(devices);
    const Mix mixes[] = {{"CPU", fixed_ratio({1, 0})}, {"GPU", fixed_ratio({0, 1})}, {"both", adaptive()}};
    std::printf("%-26s", "microseconds");
    for (const Mix& mix : mixes) std::printf(" %9s %9s %6s", mix.name, "simulated", "error");
    Score brief;
    Score longer;
    for (const Sample& sample : samples) {
        const Workload recording = record(devices, sample);
        std::printf("\n%-26s", sample.name.c_str());
        for (const Mix& mix : mixes) {
            const double measured = measure(devices, sample, mix);
            const double error = predict(platform, recording, mix) / measured - 1;
            std::printf(" %9.1f %9.1f %+5.0f%%", measured, measured * (1 + error), 100 * error);
            Score& score = measured < 1000 ? brief : longer;
            score.close += std::abs(error) <= tolerance ? 1 : 0;
            ++score.all;
        }
        std::fflush(stdout);
    }
    std::printf("\nWithin %.0f%%: %d of the %d of 1 ms or more, and %d of the %d briefer ones.\n", 100 * tolerance,
                longer.close, longer.all, brief.close, brief.all);
}

}  // namespace
}  // namespace tandem::bench

int main(int count, char** arguments) {
    return tandem::bench::run_command("simulator_bench", {arguments, arguments + count}, tandem::bench::run_all);
}
