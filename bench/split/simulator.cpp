// Does the lab's simulator predict real machines? Each sample is recorded once, on the first machine. It is then run
// and simulated on every machine: on the CPU alone, on the accelerator alone, and on both with the adaptive policy. The
// platforms are measured by the lab's probes, which have no kernel in common with the samples.
//
// Usage: simulator_bench FILE [DEVICES...]    (with device lists, it measures them and writes FILE first)

#include <tandem/lab/simulator.hpp>

#include "measurements.hpp"

#include <cmath>
#include <cstdio>

namespace tandem::bench {
namespace {

constexpr int sample_scale = 2;
constexpr double tolerance = 0.2;

/// The simulator's model is never adjusted by what these programs show.
bool is_held_out(const std::string& sample) {
    const std::vector<Sample> samples = held_out_samples();
    return std::ranges::find(samples, sample, &Sample::name) != samples.end();
}

/// By the rule of the measurement.
double predict(const lab::Platform& platform, const Workload& recording, std::size_t mix) {
    lab::Simulator simulator{platform, {.devices = mix_devices[mix]}};
    std::vector<double> times;
    for (int phase = 0; phase < 2; ++phase) {
        times.clear();
        for (double seconds = 0; std::ssize(times) < least_runs || seconds < least_phase_seconds;)
            seconds += times.emplace_back(simulator.run(recording).seconds);
    }
    std::ranges::sort(times);
    return times[(times.size() - 1) / 2];
}

struct Row {
    double measured;
    double simulated;

    double error() const { return simulated / measured - 1; }
};

class Score {
public:
    /// All rows of one sample.
    void add(std::span<const Row> rows) {
        for (const Row& row : rows) {
            errors_.push_back(std::abs(row.error()));
            for (const Row& slower : rows) {
                if (slower.measured <= (1 + tolerance) * row.measured) continue;
                ++pairs_;
                right_pairs_ += slower.simulated > row.simulated ? 1 : 0;
            }
        }
    }

    /// Returns the error that nine in ten rows are within.
    double print(const char* name) {
        if (errors_.empty()) return 0;
        std::ranges::sort(errors_);
        std::printf(
            "%s: %td of %zu rows within %.0f%%; half within %.0f%%, nine in ten within %.0f%%; the faster is right in "
            "%d of %d pairs\n",
            name, std::ranges::upper_bound(errors_, tolerance) - errors_.begin(), errors_.size(), 100 * tolerance,
            100 * errors_[errors_.size() / 2], 100 * errors_[errors_.size() * 9 / 10], right_pairs_, pairs_);
        return errors_[errors_.size() * 9 / 10];
    }

private:
    std::vector<double> errors_;
    int pairs_ = 0;
    int right_pairs_ = 0;
};

/// False if the error that the lab shows with its figures is not that of these measurements.
bool judge(const Measurements& measurements) {
    for (std::size_t machine = 0; machine < measurements.machines.size(); ++machine)
        std::printf("Machine %zu is %s\n", machine, measurements.machines[machine].name.c_str());
    std::printf("%-28s", "microseconds, by machine");
    for (const char* mix : mix_names) std::printf(" %9s %9s %6s", mix, "simulated", "error");
    Score fitted;
    Score held_out;
    Score all;
    for (const auto& [name, recording, seconds] : measurements.samples) {
        std::vector<Row> rows;
        for (std::size_t machine = 0; machine < seconds.size(); ++machine) {
            std::printf("\n%-26s %zu", name.c_str(), machine);
            for (std::size_t mix = 0; mix < mix_names.size(); ++mix) {
                const Row row{seconds[machine][mix], predict(measurements.machines.at(machine), recording, mix)};
                std::printf(" %9.1f %9.1f %+5.0f%%", 1e6 * row.measured, 1e6 * row.simulated, 100 * row.error());
                rows.push_back(row);
            }
        }
        (is_held_out(name) ? held_out : fitted).add(rows);
        all.add(rows);
    }
    std::puts("");
    fitted.print("Used for the model");
    held_out.print("Held out");
    return std::abs(all.print("All") - lab::simulator_error) <= 0.01;
}

}  // namespace
}  // namespace tandem::bench

int main(int count, char** arguments) try {
    using namespace tandem::bench;
    if (count < 2) throw tandem::UsageError("it takes FILE [DEVICES...]");
    if (count > 2) {
        std::vector<Sample> samples = all_samples(sample_scale);
        std::ranges::move(held_out_samples(), std::back_inserter(samples));
        Measurements::take({arguments + 2, arguments + count}, samples).save(arguments[1]);
    }
    if (!judge(Measurements::load(arguments[1]))) throw tandem::Error("lab::simulator_error is out of date");
} catch (const std::exception& error) {
    std::fprintf(stderr, "simulator_bench: %s\n", error.what());
    return 1;
}
