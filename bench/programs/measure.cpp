#include "measure.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <system_error>

namespace programs {
namespace {

void choose_devices(const std::string& list) {
    constexpr const char* variable = "TANDEM_DEVICES";
    const int result = list == default_list ? unsetenv(variable) : setenv(variable, list.c_str(), 1);
    if (result != 0) throw std::system_error(errno, std::generic_category(), variable);
}

pid_t start_process(std::string program) {
    std::string name = "programs_bench", command = "run";
    const std::array<char*, 4> arguments{name.data(), command.data(), program.data(), nullptr};
    pid_t process = 0;
    const int error = posix_spawn(&process, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + program);
    return process;
}

Outcome wait_for(pid_t process) {
    int status = 0;
    while (waitpid(process, &status, 0) < 0) {
        if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot wait for a run");
    }
    for (const Outcome outcome : {Outcome::right, Outcome::no_devices}) {
        if (WIFEXITED(status) && WEXITSTATUS(status) == static_cast<int>(outcome)) return outcome;
    }
    return Outcome::wrong;
}

void add_run(const std::string& program, Timing& timing) {
    using Clock = std::chrono::steady_clock;
    choose_devices(timing.list);
    const Clock::time_point start = Clock::now();
    timing.outcome = wait_for(start_process(program));
    timing.runs_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

void stop_slow_lists(std::vector<Timing>& timings) {
    constexpr double long_run_ms = 2000, far_behind = 3;
    double fastest_ms = std::numeric_limits<double>::infinity();
    for (const Timing& timing : timings) {
        if (timing.outcome == Outcome::right) fastest_ms = std::min(fastest_ms, timing.runs_ms.front());
    }
    for (Timing& timing : timings)
        timing.is_run_once = timing.runs_ms.front() > std::max(long_run_ms, far_behind * fastest_ms);
}

}  // namespace

double Timing::mean_ms() const {
    return std::accumulate(runs_ms.begin(), runs_ms.end(), 0.0) / runs_ms.size();
}

std::vector<Timing> measure(const std::string& program, const std::vector<std::string>& lists, int runs) {
    std::vector<Timing> timings;
    timings.reserve(lists.size());
    for (const std::string& list : lists) add_run(program, timings.emplace_back(Timing{list}));
    stop_slow_lists(timings);
    for (int run = 1; run < runs; ++run) {
        for (Timing& timing : timings) {
            if (timing.outcome == Outcome::right && !timing.is_run_once) add_run(program, timing);
        }
    }
    return timings;
}

}  // namespace programs
