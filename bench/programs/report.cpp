#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <string_view>

namespace programs {
namespace {

constexpr int name_width = 18, ratio_width = 13;
constexpr double default_factor = 1.1, sharing_factor = 1.05, slack_ms = 10;

struct Comparison {
    double ms;
    double rival_ms;
    double allowed_factor;

    double ratio() const { return ms / rival_ms; }
    bool is_too_slow() const { return ms > allowed_factor * rival_ms + slack_ms; }
};

std::optional<double> mean_ms_on(std::string_view list, const std::vector<Timing>& timings) {
    const auto found = std::ranges::find(timings, list, &Timing::list);
    if (found == timings.end() || found->outcome != Outcome::right) return std::nullopt;
    return found->mean_ms();
}

std::optional<Comparison> default_against_best(const std::vector<Timing>& timings) {
    const auto chosen = mean_ms_on(default_list, timings);
    const auto cpu = mean_ms_on("cpu", timings), gpu = mean_ms_on("gpu0", timings);
    if (!chosen || !cpu || !gpu) return std::nullopt;
    return Comparison{*chosen, std::min(*cpu, *gpu), default_factor};
}

std::optional<Comparison> both_against_gpu(const std::vector<Timing>& timings) {
    const auto both = mean_ms_on("cpu,gpu0", timings), gpu = mean_ms_on("gpu0", timings);
    if (!both || !gpu) return std::nullopt;
    return Comparison{*both, *gpu, sharing_factor};
}

std::string whole(double ms) {
    return std::to_string(std::lround(ms));
}

std::string text_of(const Timing& timing) {
    if (timing.outcome == Outcome::no_devices) return "-";
    if (timing.outcome == Outcome::wrong) return "WRONG";
    return whole(timing.mean_ms()) + " (" + (timing.is_run_once ? "one run" : whole(timing.runs_ms.front())) + ")";
}

void print_under(const std::string& list, const std::string& text) {
    constexpr int least_width = 16;
    std::printf("  %*s", std::max(least_width, static_cast<int>(list.size())), text.c_str());
}

void print_ratio(const std::optional<Comparison>& comparison) {
    if (comparison) {
        std::printf("  %*.2f%c", ratio_width, comparison->ratio(), comparison->is_too_slow() ? '!' : ' ');
    } else {
        std::printf("  %*s ", ratio_width, "-");
    }
}

void end_line() {
    std::putchar('\n');
    std::fflush(stdout);
}

}  // namespace

Report::Report(const std::vector<std::string>& lists) {
    std::printf("Mean wall time in ms (first run). ! is over %g times the best, or %g times gpu0, plus %g ms.\n",
                default_factor, sharing_factor, slack_ms);
    std::printf("%-*s", name_width, "program");
    for (const std::string& list : lists) print_under(list, list);
    for (const char* title : {"default/best", "cpu,gpu0/gpu0"}) std::printf("  %*s ", ratio_width, title);
    end_line();
}

void Report::add(const std::string& program, const std::vector<Timing>& timings) {
    const std::optional<Comparison> against_best = default_against_best(timings);
    if (against_best) ratios_to_best_.push_back(against_best->ratio());
    std::printf("%-*s", name_width, program.c_str());
    for (const Timing& timing : timings) print_under(timing.list, text_of(timing));
    print_ratio(against_best);
    print_ratio(both_against_gpu(timings));
    end_line();
}

void Report::print_summary() const {
    if (ratios_to_best_.empty()) return;
    double sum_of_logarithms = 0;
    for (const double ratio : ratios_to_best_) sum_of_logarithms += std::log(ratio);
    std::printf("Geometric mean of default/best over %zu programs: %.2f", ratios_to_best_.size(),
                std::exp(sum_of_logarithms / ratios_to_best_.size()));
    end_line();
}

void print_against_fixed(const std::string& program, const std::vector<Timing>& timings) {
    const Timing &adaptive = timings[0], &fixed = timings[1];
    std::printf("%-*s adaptive %14s, fixed at %3.0f%% %14s: %3.0f%% of its speed", name_width, program.c_str(),
                text_of(adaptive).c_str(), 100 * fixed.fixed_share.value_or(0), text_of(fixed).c_str(),
                100 * fixed.mean_ms() / adaptive.mean_ms());
    end_line();
}

}  // namespace programs
