#include "commands.hpp"
#include "console.hpp"
#include "interruption.hpp"
#include "lab_text.hpp"

#include <tandem/lab/experiments.hpp>
#include <tandem/lab/report.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/files.hpp>

#include <unistd.h>

#include <ostream>

namespace tandem::cli {
namespace {

namespace fs = std::filesystem;

/// Before any work, so that no result is lost for a misspelt folder.
void check_output(const fs::path& output, const std::vector<fs::path>& inputs) {
    if (output.empty()) return;
    for (const fs::path& input : inputs) {
        if (std::error_code absent; fs::equivalent(input, output, absent))
            throw UsageError("-o would overwrite the input '" + input.string() + "'");
    }
    detail::check_replaceable(output);
}

void save(const fs::path& file, const std::string& text) {
    const Uninterrupted whole_file;
    detail::replace_file(file, [&](std::ostream& out) { out << text; });
}

lab::Options with_progress(lab::Options options) {
    if (isatty(STDERR_FILENO) != 0) options.on_progress = complain;
    return options;
}

/// Letters and digits, with a hyphen for each run of anything else.
std::string file_name_of(const std::string& text) {
    constexpr std::size_t most_letters = 60;
    std::string name;
    for (const char letter : text.substr(0, most_letters)) {
        const bool is_plain = (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
        if (is_plain || !name.ends_with('-')) name += is_plain ? static_cast<char>(letter | ' ') : '-';
    }
    return name;
}

void export_all(const std::vector<lab::Result>& results, const fs::path& folder) {
    save(folder / "results.csv", lab::to_csv(results));
    for (std::size_t number = 0; number < results.size(); ++number) {
        const lab::Result& result = results[number];
        const std::string stem =
            std::to_string(number + 1) + "-" + file_name_of(result.experiment + " " + result.machine);
        save(folder / (stem + ".json"), result.to_json());
        for (std::size_t index = 0; index < result.figures.size(); ++index) {
            const lab::Figure& figure = result.figures[index];
            const std::string name = std::to_string(index + 1) + "-" + file_name_of(figure.title);
            if (!figure.series.empty())
                save(folder / (stem + "-").append(name).append(".svg"), lab::to_svg(figure, result));
        }
    }
}

}  // namespace

ExitCode run(const LabList& /*command*/) {
    print(lab_contents());
    return ExitCode::done;
}

ExitCode run(const LabRun& command) {
    lab::Options options = with_progress(command.options);
    check_output(command.output, {command.platform, command.workload, options.photo});
    if (!command.platform.empty()) options.platform = lab::Platform::load(command.platform);
    if (!options.platform) restore_settings_on_interruption(options.power);
    const lab::Result result = command.workload.empty()
                                   ? lab::run(command.experiment, options)
                                   : lab::run(command.experiment, Workload::load(command.workload), options);
    if (!command.output.empty())
        save(command.output, command.output.extension() == ".csv" ? lab::to_csv({&result, 1}) : result.to_json());
    print(command.style == OutputStyle::json ? result.to_json() : as_text(result));
    return ExitCode::done;
}

ExitCode run(const LabReport& command) {
    check_output(command.output, command.results);
    check_output(command.output, command.platforms);
    std::error_code error;
    if (!command.export_folder.empty()) fs::create_directories(command.export_folder, error);
    if (error) throw Error("cannot create the folder '" + command.export_folder.string() + "': " + error.message());
    std::vector<lab::Result> results;
    results.reserve(command.results.size());
    for (const fs::path& file : command.results) results.push_back(lab::Result::load(file));
    std::vector<std::optional<lab::Platform>> machines(command.results.empty() && command.platforms.empty() ? 1 : 0);
    for (const fs::path& name : command.platforms) machines.emplace_back(lab::Platform::load(name));
    for (const std::optional<lab::Platform>& machine : machines) {
        const lab::Options options = with_progress({.platform = machine});
        for (const lab::Experiment& experiment : lab::experiments())
            results.push_back(lab::run(experiment.name, options));
    }
    save(command.output, lab::to_html(results));
    if (!command.export_folder.empty()) export_all(results, command.export_folder);
    return ExitCode::done;
}

ExitCode run(const LabPlatform& command) {
    check_output(command.output, {});
    const std::string text =
        (command.name.empty() ? lab::Platform::measure(command.devices) : lab::Platform::load(command.name)).to_text();
    command.output.empty() ? print(text) : save(command.output, text);
    return ExitCode::done;
}

}  // namespace tandem::cli
