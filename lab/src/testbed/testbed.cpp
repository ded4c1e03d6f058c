// What the real and the simulated testbed share.

#include "testbed/testbed.hpp"

#include <tandem/devices/timing.hpp>
#include <tandem/queues/error.hpp>

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <sstream>

namespace tandem::lab {

DeviceLists::DeviceLists(const std::string& list) {
    const char* variable = std::getenv("TANDEM_DEVICES");
    const Runtime runtime{list};
    std::vector<std::string> entries;
    std::istringstream parts{!list.empty() || variable == nullptr ? list : variable};
    for (std::string part; std::getline(parts, part, ',');) {
        std::erase(part, ' ');
        if (part.starts_with("cpu")) cpu_ = part;
        if (part.starts_with("gpu") || part.starts_with("emulated")) entries.push_back(part);
    }
    for (const DeviceInfo& device : runtime.devices()) {
        const auto names_it = [&](const std::string& entry) {
            const std::string name = entry.substr(0, entry.find(':'));
            return name == "gpu" || name == device.name;
        };
        if (device.kind == DeviceKind::gpu && std::ranges::none_of(entries, names_it)) entries.push_back(device.name);
    }
    for (std::string& entry : entries) {
        const bool is_confined = entry.find(":units=") != std::string::npos;
        if (is_confined && entry.find(":integrated=") == std::string::npos) entry += ":integrated=1";
        is_stand_in_ |= is_confined && entry.find(":integrated=1") != std::string::npos;
        gpus_ += (gpus_.empty() ? "" : ",") + entry;
    }
}

std::string DeviceLists::of(Mix mix) const {
    return mix == Mix::cpu || gpus_.empty() ? cpu_ : mix == Mix::gpu ? gpus_ : cpu_ + "," + gpus_;
}

const char* Dial::share(const Situation& situation, std::span<double> weights) const {
    const bool has_cpu = situation.candidates.front().device == cpu_device;
    std::ranges::fill(weights, has_cpu ? gpu_share_ / static_cast<double>(weights.size() - 1) : 1);
    if (has_cpu) weights.front() = 1 - gpu_share_;
    return "the lab has set the split";
}

void check(const Job& job, const Subject& subject, Index size) {
    if (!job.check()) throw Error("'" + subject.name + "' gave a wrong result at size " + std::to_string(size));
}

Specimen specimen_of(std::string name, Workload workload, std::span<const Platform> platforms) {
    workload.validate();
    for (const Platform& platform : platforms) platform.calibrate(workload);
    if (std::ranges::count(workload.steps, Workload::Step::Kind::kernel, &Workload::Step::kind) == 0)
        throw Error("the workload has no kernel");
    // What a program does after its last result, such as ending its interpreter, is no part of the job.
    for (auto step = workload.steps.rbegin();
         step->kind == Workload::Step::Kind::marker || step->kind == Workload::Step::Kind::wait; ++step)
        step->delay_seconds = 0;
    const Index size = std::ranges::max_element(workload.steps, {}, &Workload::Step::items)->items;
    Specimen specimen{{std::move(name), {size}}};
    specimen.recordings[size].run = std::move(workload);
    return specimen;
}

double host_seconds(const Workload& workload) {
    double seconds = 0;
    for (const Workload::Step& step : workload.steps) seconds += step.delay_seconds;
    return seconds;
}

namespace {

Recording record_with(Placement placement, const Subject& subject, Index size, const DeviceLists& devices) {
    // Brief runs need more than a few for their threads to wake and their caches to fill.
    constexpr std::size_t least_runs = 5;
    constexpr double least_seconds = 0.02;
    const auto dial = std::make_shared<Dial>();
    Runtime runtime{{.devices = devices.of(Mix::both), .policy = dial, .records = true}};
    const auto is_gpu = [](const DeviceInfo& device) { return device.kind == DeviceKind::gpu; };
    const Job job = subject.make(runtime, size, placement);
    std::vector<Recording> runs;
    // The CPU comes last, so that the host's own times are free of launches.
    for (int gpu_share = std::ranges::any_of(runtime.devices(), is_gpu) ? 1 : 0; gpu_share >= 0; --gpu_share) {
        dial->set(gpu_share);
        runs.clear();
        for (const double end = detail::now_seconds() + least_seconds;
             runs.size() < least_runs || detail::now_seconds() < end;) {
            const double start = detail::now_seconds();
            if (job.prepare) job.prepare();
            const double seconds = detail::now_seconds() - start;
            Workload prepare = runtime.take_workload();
            prepare.steps.push_back({.kind = Workload::Step::Kind::marker,
                                     .delay_seconds = std::max(seconds - host_seconds(prepare), 0.0)});
            job.run();
            runs.push_back({std::move(prepare), runtime.take_workload()});
        }
        check(job, subject, size);
        runtime.take_workload();
    }
    // The steps of a typical run, with the kernels' times from all.
    const Workload last = runs.back().run;
    std::ranges::sort(runs, {}, [](const Recording& one) { return host_seconds(one.prepare) + host_seconds(one.run); });
    Recording& typical = runs[runs.size() / 2];
    typical.run.kernels = last.kernels;
    for (Workload* part : {&typical.prepare, &typical.run}) {
        for (Workload::Buffer& buffer : part->buffers) {
            if (buffer.placement == Placement::mirrored) buffer.placement = Placement::automatic;
        }
    }
    return typical;
}

}  // namespace

Recording record(const Subject& subject, Index size, const DeviceLists& devices) {
    // Mirrored, so that the link does not hide what a GPU's arithmetic takes.
    Recording recording = record_with(Placement::mirrored, subject, size, devices);
    if (std::ranges::count(recording.run.devices, DeviceKind::gpu, &Workload::Device::kind) > 0)
        add_zero_copy_times(recording.run, record_with(Placement::zero_copy, subject, size, devices).run);
    return recording;
}

void mark_as_simulated(Result& result) {
    for (Figure& figure : result.figures) {
        const bool follows_time = figure.y.unit == "ms" || figure.y.unit == "runs/s" || figure.y.unit == "x";
        figure.error = follows_time ? simulator_error : 0;
        for (Series& series : figure.series) {
            for (Point& point : series.points) point.samples = {median(point.samples)};
        }
    }
}

Result blank_result(Way way) {
    Result result{.way = way,
                  .versions = {{"Tandem", TANDEM_VERSION}, {"compiler", TANDEM_COMPILER}},
                  .warm_up_runs = Testbed::warm_up_runs};
    if (utsname system{}; uname(&system) == 0) result.versions[system.sysname] = system.release;
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, 32> date{};
    std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    result.date = date.data();
    return result;
}

}  // namespace tandem::lab
