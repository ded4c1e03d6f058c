#include "command_fixture.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

namespace tandem::cli {
namespace {

namespace fs = std::filesystem;

int run_to_end(Arguments words, const fs::path& output, const fs::path& errors) {
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);

    int status = 0;
    if (waitpid(child, &status, 0) != child) throw std::system_error(errno, std::generic_category(), "waitpid");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace

std::vector<std::string> lines_of(const std::string& text) {
    EXPECT_TRUE(text.empty() || text.ends_with('\n')) << text;
    std::vector<std::string> lines;
    std::istringstream stream{text};
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

CommandTest::CommandTest() {
    fs::copy_file(TANDEM_SAMPLE_PHOTO, folder / "face.jpg");
    folder.write("blank.pgm", "P5 40 30 255\n" + std::string(40 * 30, 'x'));
}

Outcome CommandTest::tandem(const Arguments& arguments) const {
    Arguments words{"env", "--chdir", folder.path(), "TANDEM_DEVICES=" + devices_variable, TANDEM_COMMAND};
    words.insert(words.end(), arguments.begin(), arguments.end());
    const test::ScratchFolder streams;
    const fs::path output = streams.write("output", "");
    const int exit_code = run_to_end(std::move(words), output_sink.empty() ? output : output_sink, streams / "errors");
    return {exit_code, test::content_of(output), test::content_of(streams / "errors")};
}

std::string CommandTest::output_of(const Arguments& arguments) const {
    const Outcome outcome = tandem(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << ::testing::PrintToString(arguments);
    EXPECT_EQ(outcome.errors, "");
    return outcome.output;
}

void CommandTest::expect_refusal(const Arguments& arguments, int exit_code, const std::string& cause) const {
    using namespace ::testing;
    SCOPED_TRACE(PrintToString(arguments));
    const Outcome outcome = tandem(arguments);
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(lines_of(outcome.errors), ElementsAre(AllOf(StartsWith("tandem: "), HasSubstr(cause))));
}

}  // namespace tandem::cli
