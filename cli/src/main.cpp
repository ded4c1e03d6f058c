#include "commands.hpp"
#include "console.hpp"
#include "interruption.hpp"

#include <tandem/devices/node_share.hpp>
#include <tandem/queues/error.hpp>

namespace tandem::cli {
namespace {

ExitCode run(const ShowText& command) {
    print(command.text);
    return ExitCode::done;
}

ExitCode run_command_line(int argc, char** argv) {
    try {
        const ExitCode code =
            std::visit([](const auto& command) { return run(command); }, parse_command_line({argv + 1, argv + argc}));
        if (code == ExitCode::done) finish_output();
        return code;
    } catch (const UsageError& error) {
        complain(error.what());
        return ExitCode::wrong_usage;
    } catch (const std::exception& error) {
        complain(error.what());
        return ExitCode::failed;
    }
}

}  // namespace
}  // namespace tandem::cli

int main(int argc, char** argv) {
    tandem::cli::finish_interruption(argc, argv);
    tandem::cli::prepare_output();
    tandem::cli::defer_interruptions();
    tandem::NodeShare::of_this_process().take_cores();
    return static_cast<int>(tandem::cli::run_command_line(argc, argv));
}
