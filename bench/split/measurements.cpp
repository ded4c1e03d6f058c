#include "measurements.hpp"

#include <tandem/lab/simulator.hpp>
#include <tandem/runtime/files.hpp>

#include "../duel.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace tandem::bench {
namespace {

using Json = nlohmann::ordered_json;

template <class Function>
void repeat(Function function) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>{least_phase_seconds};
    for (int run = 0; run < least_runs || std::chrono::steady_clock::now() < end; ++run) function();
}

void warm_up(Program& program) {
    const auto run_once = [&] {
        program.prepare();
        program.run();
    };
    run_once();
    repeat(run_once);
}

/// A typical run, without the time that the host spent on `prepare`.
Workload record(const std::string& devices, const Sample& sample, std::initializer_list<double> shares) {
    const auto dial = std::make_shared<Dial>();
    Runtime runtime{{.devices = devices, .policy = dial, .records = true}};
    const std::unique_ptr<Program> program = sample.make(runtime);
    for (const double share : shares) {
        dial->set(share);
        warm_up(*program);
    }
    runtime.take_workload();
    program->prepare();
    const std::size_t preparing = runtime.take_workload().steps.size();
    std::vector<std::pair<double, Workload>> runs;
    repeat([&] {
        program->prepare();
        program->run();
        auto& [host_seconds, run] = runs.emplace_back(0, runtime.take_workload());
        for (std::size_t step = 0; step < run.steps.size(); ++step)
            host_seconds += run.steps[step].delay_seconds *= step > preparing ? 1 : 0;
    });
    const std::vector<Workload::Kernel> kernels = runs.back().second.kernels;
    std::ranges::sort(runs, {}, [](const auto& run) { return run.first; });
    Workload& typical = runs[runs.size() / 2].second;
    typical.kernels = kernels;
    return typical;
}

double measure(const std::string& machine, const Sample& sample, std::size_t mix) {
    const std::size_t comma = machine.find(',');
    Runtime runtime{std::array{machine.substr(0, comma), machine.substr(comma + 1), machine}[mix]};
    const std::unique_ptr<Program> program = sample.make(runtime);
    warm_up(*program);
    Samples samples;
    const auto timed = [&] { program->run(); };
    repeat([&] {
        program->prepare();
        samples.take(1, timed);
    });
    return samples.quantile(0.5) * 1e-6;
}

double cpu_seconds(const Measurements::OfSample& sample) {
    double seconds = 0;
    for (const Workload::Kernel& kernel : sample.recording.kernels)
        seconds += kernel.thread_seconds_per_work.value_or(0);
    return seconds;
}

template <class Key>
Measurements::OfSample middle_of(std::vector<Measurements::OfSample> rounds, Key key) {
    std::ranges::sort(rounds, {}, key);
    return rounds[rounds.size() / 2];
}

}  // namespace

Measurements Measurements::take(const std::vector<std::string>& machines, const std::vector<Sample>& samples) {
    Measurements taken;
    for (const std::string& devices : machines)
        taken.machines.emplace_back(lab::Platform::measure(devices)).name = devices;
    // The rounds lie far apart, so that a busy spell of the host spoils only one.
    std::vector<std::vector<OfSample>> rounds(samples.size());
    for (int round = 0; round < 3; ++round) {
        for (std::size_t number = 0; number < samples.size(); ++number) {
            const Sample& sample = samples[number];
            OfSample& own =
                rounds[number].emplace_back(OfSample{sample.name, record(machines.front(), sample, {1, 0}), {}});
            lab::add_zero_copy_times(own.recording, record(machines.front() + ":integrated=1", sample, {1}));
            for (const std::string& devices : machines) {
                auto& seconds = own.seconds.emplace_back();
                for (std::size_t mix = 0; mix < seconds.size(); ++mix) seconds[mix] = measure(devices, sample, mix);
            }
        }
    }
    for (const std::vector<OfSample>& all : rounds) {
        OfSample& own = taken.samples.emplace_back(middle_of(all, cpu_seconds));
        taken.machines.front().calibrate(own.recording);
        for (std::size_t machine = 0; machine < machines.size(); ++machine) {
            for (std::size_t mix = 0; mix < mix_names.size(); ++mix) {
                const auto seconds = [&](const OfSample& one) { return one.seconds[machine][mix]; };
                own.seconds[machine][mix] = seconds(middle_of(all, seconds));
            }
        }
    }
    return taken;
}

// A line has a platform or a sample.
Measurements Measurements::load(const std::filesystem::path& file) {
    Measurements loaded;
    std::ifstream lines{file};
    for (std::string line; std::getline(lines, line);) {
        const Json json = Json::parse(line);
        if (json.contains("format")) {
            loaded.machines.push_back(lab::Platform::parse(line));
        } else {
            loaded.samples.push_back(
                {json.at("name"), Workload::parse(json.at("recording").dump()), json.at("seconds")});
        }
    }
    if (loaded.samples.empty()) throw Error("there are no measurements in " + file.string());
    return loaded;
}

void Measurements::save(const std::filesystem::path& file) const {
    detail::replace_file(file, [&](std::ostream& out) {
        for (const lab::Platform& machine : machines) out << Json::parse(machine.to_text()) << '\n';
        for (const auto& [name, recording, seconds] : samples)
            out << Json{{"name", name}, {"seconds", seconds}, {"recording", Json::parse(recording.to_text())}} << '\n';
    });
}

}  // namespace tandem::bench
