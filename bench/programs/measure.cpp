#include "measure.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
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

pid_t start_process(const std::string& program, std::optional<double> fixed_share) {
    std::vector<std::string> words{"programs_bench", "run", program};
    if (fixed_share) words.push_back("--share=" + std::to_string(*fixed_share));
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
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
    timing.outcome = wait_for(start_process(program, timing.fixed_share));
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

void take_turns(const std::string& program, std::vector<Timing>& timings, int runs) {
    for (int run = 0; run < runs; ++run) {
        for (Timing& timing : timings) {
            if (timing.outcome == Outcome::right && !timing.is_run_once) add_run(program, timing);
        }
    }
}

/// Starts with all on the second device, and then looks to both sides of the best so far, in steps that halve.
double find_best_share(const std::string& program, const std::string& list) {
    constexpr double least_step = 1.0 / 16;
    const auto time_at = [&](double share) {
        Timing timing{list, share};
        add_run(program, timing);
        return std::pair{timing.mean_ms(), share};
    };
    std::pair best = time_at(1);
    for (const double step : {0.5, 0.25, 0.125, least_step}) {
        for (const double share : {best.second - step, best.second + step}) {
            if (share >= 0 && share <= 1) best = std::min(best, time_at(share));
        }
    }
    return best.second > least_step ? best.second : std::min(best, time_at(0)).second;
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
    take_turns(program, timings, runs - 1);
    return timings;
}

std::vector<Timing> measure_against_fixed(const std::string& program, const std::string& list, int runs) {
    std::vector<Timing> timings{{list}, {list, find_best_share(program, list)}};
    take_turns(program, timings, runs);
    return timings;
}

}  // namespace programs
