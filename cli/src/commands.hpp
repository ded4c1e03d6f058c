#pragma once

#include <tandem/haar/detector.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tandem::cli {

enum class ExitCode { done = 0, failed = 1, wrong_usage = 2 };

enum class OutputStyle { text, json };

/// `--help` and `--version`.
struct ShowText {
    std::string text;
};

struct ListDevices {
    OutputStyle style = OutputStyle::text;
};

struct Detect {
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path cascade{haar::Cascade::default_name};
    haar::DetectOptions options;
    bool equalize = false;
    /// Empty leaves the choice to TANDEM_DEVICES.
    std::string devices;
    int repeat = 1;
    std::optional<std::filesystem::path> draw;
    std::filesystem::path trace;
    OutputStyle style = OutputStyle::text;
};

using Command = std::variant<ShowText, ListDevices, Detect>;

/// Takes the arguments after the program's name. Throws UsageError.
Command parse_command_line(std::vector<std::string> arguments);

// These throw what ends the whole run. A failure that the run outlives shows in the exit code.
ExitCode run(const ListDevices& command);
ExitCode run(const Detect& command);

}  // namespace tandem::cli
