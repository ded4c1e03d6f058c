#include "command_fixture.hpp"

#include "process.hpp"

#include <fcntl.h>

#include <sstream>

namespace tandem::cli {

namespace fs = std::filesystem;

std::vector<std::string> lines_of(const std::string& text) {
    EXPECT_TRUE(text.empty() || text.ends_with('\n')) << text;
    std::vector<std::string> lines;
    std::istringstream stream{text};
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

CommandTest::CommandTest() : program(TANDEM_COMMAND) {
    fs::copy_file(TANDEM_SAMPLE_PHOTO, folder / "face.jpg");
    folder.write("blank.pgm", "P5 40 30 255\n" + std::string(40 * 30, 'x'));
}

Arguments CommandTest::command_line(const Arguments& arguments) const {
    Arguments words{"env", "--chdir", folder.path(), "TERM=xterm", "TANDEM_DEVICES=" + devices_variable};
    words.insert(words.end(), variables.begin(), variables.end());
    words.insert(words.end(), launcher.begin(), launcher.end());
    words.push_back(program);
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

Outcome CommandTest::tandem(const Arguments& arguments) const {
    const test::ScratchFolder streams;
    const fs::path output = streams.write("output", "");
    Process process{command_line(arguments),
                    {input_source, O_RDONLY},
                    {output_sink.empty() ? output : output_sink, O_WRONLY},
                    {streams / "errors", O_WRONLY | O_CREAT}};
    const int exit_code = process.wait();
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
