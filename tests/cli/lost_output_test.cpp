#include "command_fixture.hpp"
#include "process.hpp"

#include <tandem/haar/image_file.hpp>

#include <fcntl.h>

namespace tandem::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class LostOutput : public CommandTest {
protected:
    void run_in_shell(const std::string& script) { launcher = {"sh", "-c", script, "sh"}; }

    /// A write past 512 bytes fails as one to a full disk does.
    void limit_files() { run_in_shell(R"(ulimit -f 1; exec "$@")"); }

    const std::vector<Arguments> printing_commands{{"--version"},
                                                   {"--help"},
                                                   {"devices"},
                                                   {"devices", "--json"},
                                                   {"detect", "blank.pgm"},
                                                   {"detect", "blank.pgm", "--json", "--draw", "boxes.png"},
                                                   {"lab", "list"},
                                                   {"lab", "platform", "k20"},
                                                   {"lab", "run", "memory", "--platform", "k20", "--json"}};
};

TEST_F(LostOutput, ToAFullDeviceFailsEveryCommand) {
    output_sink = "/dev/full";
    for (const Arguments& command : printing_commands) expect_refusal(command, 1, "cannot write the output: No space");
}

TEST_F(LostOutput, ToAClosedStreamFailsEveryCommand) {
    run_in_shell(R"(exec "$@" >&-)");
    for (const Arguments& command : printing_commands) expect_refusal(command, 1, "cannot write the output: Bad file");
}

TEST_F(LostOutput, ToAClosedPipeFailsAlsoWhereItsSignalIsIgnored) {
    run_in_shell(R"(trap '' PIPE; exec "$@")");
    Channel output = make_pipe();
    output.reader.close();
    Process process{command_line({"detect", "blank.pgm"}),
                    {"/dev/null", O_RDONLY},
                    output.writer,
                    {folder / "errors", O_WRONLY | O_CREAT}};
    EXPECT_EQ(process.wait(), 1);
    EXPECT_EQ(test::content_of(folder / "errors"), "tandem: cannot write the output: Broken pipe\n");
}

TEST_F(LostOutput, OfAWarningFailsTheCommand) {
    run_in_shell(R"(exec "$@" 2>/dev/full)");
    EXPECT_EQ(tandem({"detect", "face.jpg"}).exit_code, 0);
    std::filesystem::resize_file(folder / "face.jpg", 60'000);
    EXPECT_EQ(tandem({"detect", "face.jpg"}).exit_code, 1);
}

TEST_F(LostOutput, OfADrawingNamesTheCauseAndLeavesNoFile) {
    limit_files();
    // The last is so small that it fails only when it is closed.
    for (const auto& [input, drawing] :
         {std::pair{"face.jpg", "a.jpg"}, {"face.jpg", "a.png"}, {"face.jpg", "a.ppm"}, {"blank.pgm", "a.pgm"}}) {
        const Outcome outcome = tandem({"detect", input, "--draw", drawing});
        EXPECT_EQ(outcome.exit_code, 1);
        EXPECT_EQ(outcome.errors, "tandem: " + std::string{drawing} + ": cannot write the file: File too large\n");
    }
    EXPECT_THAT(folder.names(), ElementsAre("blank.pgm", "face.jpg"));
}

TEST_F(LostOutput, OfATraceNamesTheCauseAndLeavesNoFile) {
    limit_files();
    const Outcome outcome = tandem({"detect", "face.jpg", "--trace", "trace.json"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("trace.json': File too large"));
    EXPECT_THAT(folder.names(), ElementsAre("blank.pgm", "face.jpg"));
}

TEST_F(LostOutput, OfAFrameWhoseNameAnotherDrawingHasFailsTheCommand) {
    folder.write("in/a.pgm", "P5 1 1 255 aP5 1 1 255 b");
    folder.write("in/a-000001.pgm", "P5 2 1 255 cd");
    const Outcome outcome = tandem({"detect", "in", "--draw", "out"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("out/a-000001.pgm: the name is taken"));
    EXPECT_EQ(haar::read_image(folder / "out/a-000001.pgm").width(), 2);
}

TEST_F(LostOutput, OfTheLabNamesTheCauseAndLeavesNoFile) {
    output_of({"lab", "run", "memory", "--platform", "k20", "-o", "result.json"});
    std::filesystem::create_directories(folder / "data/results.csv");
    expect_refusal({"lab", "report", "result.json", "-o", "page.html", "--export", "data"}, 1, "results.csv");

    std::filesystem::create_directory(folder / "out");
    for (Arguments command : {Arguments{"lab", "platform", "k20"},
                              {"lab", "run", "memory", "--platform", "k20"},
                              {"lab", "report", "result.json"}}) {
        limit_files();
        command.insert(command.end(), {"-o", "out/file"});
        expect_refusal(command, 1, "cannot write 'out/file': File too large");
    }
    EXPECT_THAT(folder.names("out"), IsEmpty());
}

}  // namespace
}  // namespace tandem::cli
