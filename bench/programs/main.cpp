// Does a program that is run once, with default settings, end no later than on the best device picked by hand?

#include "measure.hpp"
#include "programs.hpp"
#include "report.hpp"

#include <tandem/queues/error.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/scheduler/policy.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <limits>

namespace programs {
namespace {

std::vector<std::string> all_names() {
    std::vector<std::string> names;
    names.reserve(all_programs.size());
    for (const Program& program : all_programs) names.emplace_back(program.name);
    return names;
}

bool devices_start() try {
    const tandem::Runtime runtime;
    return true;
} catch (const tandem::Error&) {
    return false;
}

Outcome run_here(const std::string& name) try {
    if (std::ranges::find(all_programs, name, &Program::name)->run()) return Outcome::right;
    std::fprintf(stderr, "%s: the result is wrong\n", name.c_str());
    return Outcome::wrong;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
    // Asked only now, since a second runtime would add to the time of a good run.
    return devices_start() ? Outcome::wrong : Outcome::no_devices;
}

Outcome compare(const std::vector<std::string>& names, const std::vector<std::string>& lists, int runs) {
    Outcome outcome = Outcome::right;
    Report report{lists};
    for (const std::string& name : names) {
        const std::vector<Timing> timings = measure(name, lists, runs);
        report.add(name, timings);
        if (std::ranges::count(timings, Outcome::wrong, &Timing::outcome) > 0) outcome = Outcome::wrong;
    }
    report.print_summary();
    if (outcome == Outcome::wrong) std::fputs("The runs marked WRONG failed or gave a wrong result.\n", stderr);
    return outcome;
}

Outcome compare_with_fixed(const std::vector<std::string>& names, const std::string& list, int runs) {
    Outcome outcome = Outcome::right;
    for (const std::string& name : names) {
        const std::vector<Timing> timings = measure_against_fixed(name, list, runs);
        print_against_fixed(name, timings);
        if (std::ranges::count(timings, Outcome::wrong, &Timing::outcome) > 0) outcome = Outcome::wrong;
    }
    return outcome;
}

}  // namespace
}  // namespace programs

int main(int count, char** arguments) try {
    using namespace programs;
    std::vector<std::string> names = all_names(), lists{default_list, "cpu", "gpu0", "cpu,gpu0"};
    std::string name, shared_list;
    int runs = 5;

    CLI::App app{"Times whole programs as new processes, on several lists of devices."};
    const CLI::IsMember is_program{all_names()};
    app.add_option("--runs", runs, "Runs of each program on each list")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()))
        ->capture_default_str();
    app.add_option("--devices", lists, "A value of TANDEM_DEVICES, or default for none; may be repeated")
        ->allow_extra_args(false)
        ->capture_default_str();
    app.add_option("--against-fixed", shared_list,
                   "Two devices, on which to compare with the best fixed split instead");
    app.add_option("names", names, "The programs to time; all by default")->check(is_program);
    CLI::App* const run = app.add_subcommand("run", "Runs one program; exits 1 if it is wrong, 77 without its devices");
    run->add_option("name", name, "The program")->required()->check(is_program);
    const auto fix_share = [](double share) { runtime_options().policy = tandem::fixed_ratio({1 - share, share}); };
    run->add_option_function<double>("--share", fix_share, "The second device's fixed share")
        ->check(CLI::Range(0.0, 1.0));
    CLI11_PARSE(app, count, arguments);

    if (run->parsed()) return static_cast<int>(run_here(name));
    return static_cast<int>(shared_list.empty() ? compare(names, lists, runs)
                                                : compare_with_fixed(names, shared_list, runs));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
