#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <support/scratch_folder.hpp>

#include <string>
#include <vector>

namespace tandem::cli {

using Arguments = std::vector<std::string>;

struct Outcome {
    /// Negative if a signal ended the command.
    int exit_code = 0;
    std::string output;
    std::string errors;
};

/// Without their line ends. A last line that lacks one fails the test.
std::vector<std::string> lines_of(const std::string& text);

/// Runs the real command in a folder of its own, which holds face.jpg, with one face, and a small blank.pgm.
class CommandTest : public ::testing::Test {
protected:
    CommandTest();

    /// The words that start the command in the folder.
    Arguments command_line(const Arguments& arguments) const;

    Outcome tandem(const Arguments& arguments) const;

    /// Expects that the command succeeds without a message, and returns its output.
    std::string output_of(const Arguments& arguments) const;

    /// Expects the exit code, no output, and one line on standard error that holds `cause`.
    void expect_refusal(const Arguments& arguments, int exit_code, const std::string& cause) const;

    test::ScratchFolder folder;
    /// The words before the program, such as those of mpirun.
    Arguments launcher;
    /// At first, the `tandem` command.
    std::string program;
    /// The value of TANDEM_DEVICES.
    std::string devices_variable = "cpu";
    /// Others, as NAME=VALUE. By default the command finds no sensor.
    Arguments variables{"TANDEM_SYSFS=none"};
    std::filesystem::path input_source = "/dev/null";
    /// If set, standard output goes there instead of into the outcome.
    std::filesystem::path output_sink;
};

}  // namespace tandem::cli
