#include "commands.hpp"

#include <tandem/queues/error.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <string_view>

namespace tandem::cli {
namespace {

// CLI11's own conversions would read 010 as 8, and their messages do not say what is expected.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

template <int lowest>
std::optional<int> parse_count(std::string_view text) {
    const std::optional<int> count = parse_number<int>(text);
    return count && *count >= lowest ? count : std::nullopt;
}

std::optional<haar::Size> parse_size(std::string_view text) {
    const std::size_t cross = text.find('x');
    if (cross == std::string_view::npos) return std::nullopt;
    const std::optional<int> width = parse_count<0>(text.substr(0, cross));
    const std::optional<int> height = parse_count<0>(text.substr(cross + 1));
    if (!width || !height) return std::nullopt;
    return haar::Size{*width, *height};
}

std::optional<std::optional<int>> parse_stage_count(std::string_view text) {
    if (text == "auto") return std::make_optional<std::optional<int>>();
    const std::optional<int> count = parse_count<1>(text);
    return count ? std::make_optional(count) : std::nullopt;
}

std::optional<std::string> parse_word(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional{std::string{text}};
}

/// What an option takes.
template <class Value>
struct Syntax {
    /// Stands for the value in the help.
    const char* placeholder;
    /// Completes "--option takes ...".
    const char* expectation;
    std::optional<Value> (*parse)(std::string_view text);
};

constexpr Syntax<double> factor{"FACTOR", "a number such as 1.1", parse_number<double>};
constexpr Syntax<int> count_from_0{"N", "a whole number from 0", parse_count<0>};
constexpr Syntax<int> count_from_1{"N", "a whole number from 1", parse_count<1>};
constexpr Syntax<haar::Size> size{"WxH", "a size such as 30x30", parse_size};
constexpr Syntax<std::optional<int>> stage_count{"auto|N", "auto or a whole number from 1", parse_stage_count};
constexpr Syntax<std::string> model{"NAME|FILE", "a model's name or file", parse_word};
constexpr Syntax<std::string> device_list{"LIST", "a list such as cpu,gpu0", parse_word};
constexpr Syntax<std::string> path{"PATH", "a path", parse_word};

template <class Target, typename Value>
void add_option(CLI::App& app, const std::string& name, Target& target, Syntax<Value> syntax, const char* help) {
    const auto store = [name, &target, syntax](const std::string& text) {
        const std::optional<Value> value = syntax.parse(text);
        if (!value) throw UsageError(name + " takes " + syntax.expectation + ", not '" + text + "'");
        target = *value;
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function inside CLI11.
    app.add_option_function<std::string>(name, store, help)->type_name(syntax.placeholder)->take_last();
}

void add_json_flag(CLI::App& app, OutputStyle& style, const char* help) {
    app.add_flag_callback(
        "--json", [&style] { style = OutputStyle::json; }, help);
}

CLI::App& add_devices(CLI::App& program, ListDevices& command) {
    CLI::App& app = *program.add_subcommand("devices", "List the devices that Tandem can use");
    add_json_flag(app, command.style, "Print one JSON object");
    return app;
}

CLI::App& add_detect(CLI::App& program, Detect& command) {
    CLI::App& app = *program.add_subcommand("detect", "Find faces or other objects in pictures and video");
    // As a list option, CLI11 would take a name in brackets for a list. So this one holds only the first input, and
    // add_further_inputs collects the rest.
    const auto store_first = [&command](const std::string& input) { command.inputs.emplace_back(input); };
    app.add_option_function<std::string>("INPUT...", store_first,
                                         "Pictures, folders of them, or - for Y4M video from a pipe")
        ->type_name("");
    app.allow_extras();

    haar::DetectOptions& options = command.options;
    add_option(app, "--cascade", command.cascade, model, "A stock model or an XML file (frontalface_default)");
    add_option(app, "--scale-factor", options.scale_factor, factor, "Step between the sizes searched, above 1 (1.1)");
    add_option(app, "--min-neighbors", options.min_neighbors, count_from_0, "Keep boxes of more than N windows (3)");
    add_option(app, "--min-size", options.min_size, size, "Skip smaller objects");
    add_option(app, "--max-size", options.max_size, size, "Skip larger objects");
    app.add_flag_callback(
        "--equalize", [&command] { command.equalize = true; }, "Spread the gray values evenly before the search");
    add_option(app, "--devices", command.devices, device_list, "Such as cpu:threads=4,gpu0 (TANDEM_DEVICES, or all)");
    add_option(app, "--gpu-stages", options.gpu_stages, stage_count, "Stages on the GPU, the rest on the CPU (auto)");
    add_option(app, "--repeat", command.repeat, count_from_1, "Search N times and report the median time (1)");
    add_option(app, "--draw", command.draw, path, "Write the picture with its boxes to a file, or into a folder");
    add_option(app, "--trace", command.trace, path, "Write what ran where to a file, for Perfetto");
    add_json_flag(app, command.style, "Print one line of JSON for each picture");
    return app;
}

void add_further_inputs(const CLI::App& app, const std::vector<std::string>& literals, Detect& command) {
    for (const std::string& argument : app.remaining()) {
        if (argument.size() > 1 && argument.starts_with('-')) {
            throw UsageError("unknown option '" + argument + "'; see tandem detect --help");
        }
        command.inputs.emplace_back(argument);
    }
    command.inputs.insert(command.inputs.end(), literals.begin(), literals.end());
    if (command.inputs.empty()) throw UsageError("no picture is given; see tandem detect --help");
}

/// Removes `--` and what follows it, which is returned: file names, whatever they look like.
std::vector<std::string> take_literals(std::vector<std::string>& arguments) {
    const auto mark = std::ranges::find(arguments, "--");
    if (mark == arguments.end()) return {};
    std::vector<std::string> literals(mark + 1, arguments.end());
    arguments.erase(mark, arguments.end());
    return literals;
}

}  // namespace

Command parse_command_line(std::vector<std::string> arguments) {
    CLI::App program{"Tandem runs work on the CPU cores and the GPUs together.", "tandem"};
    program.set_version_flag("--version", "tandem " TANDEM_VERSION, "Print the version and exit");
    program.require_subcommand(0, 1);
    ListDevices devices;
    Detect detect;
    const CLI::App& devices_app = add_devices(program, devices);
    const CLI::App& detect_app = add_detect(program, detect);

    const std::vector<std::string> literals = take_literals(arguments);
    try {
        program.parse(std::vector<std::string>{arguments.rbegin(), arguments.rend()});  // it reads from the back
    } catch (const CLI::CallForHelp&) {
        return ShowText{program.help()};
    } catch (const CLI::CallForVersion& version) {
        return ShowText{std::string{version.what()} + '\n'};
    } catch (const CLI::ParseError& error) {
        throw UsageError(std::string{error.what()} + "; see tandem --help");
    }

    if (detect_app.parsed()) {
        add_further_inputs(detect_app, literals, detect);
        haar::validate(detect.options);
        return detect;
    }
    if (!literals.empty()) throw UsageError("unexpected argument '" + literals.front() + "'; see tandem --help");
    if (devices_app.parsed()) return devices;
    throw UsageError("no command is given; see tandem --help");
}

}  // namespace tandem::cli
