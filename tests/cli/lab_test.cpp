#include "command_fixture.hpp"

#include <nlohmann/json.hpp>

namespace tandem::cli {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;

using LabCommand = CommandTest;

TEST_F(LabCommand, ListsExperimentsAndPlatforms) {
    EXPECT_THAT(output_of({"lab", "list"}), AllOf(HasSubstr("haar-stages"), HasSubstr("Eight-GPU node")));
}

TEST_F(LabCommand, PrintsATableOrJsonAndSavesTheResult) {
    EXPECT_THAT(output_of({"lab", "run", "memory", "--platform", "k20", "-o", "k20.csv"}),
                AllOf(HasSubstr("memory on Tesla K20 (simulated)"), HasSubstr("208")));
    EXPECT_THAT(test::content_of(folder / "k20.csv"), HasSubstr(",1,208\r\n"));
    const std::string printed =
        output_of({"lab", "run", "memory", "--devices", "cpu,emulated", "--repeat", "2", "--json", "-o", "here.json"});
    EXPECT_EQ(test::content_of(folder / "here.json"), printed);
    const json result = json::parse(printed);
    EXPECT_EQ(result.at("version"), 1);
    EXPECT_EQ(result.at("figures").at(0).at("way"), "measured");
    EXPECT_EQ(result["figures"][0].at("series").at(0).at("points").at(0).at("samples").size(), 2);
}

TEST_F(LabCommand, SimulatesARecordedProgramOnAUsersPlatform) {
    variables.emplace_back("TANDEM_RECORD=work.json");
    output_of({"detect", "face.jpg"});
    variables.pop_back();
    json platform = json::parse(output_of({"lab", "platform", "kaveri"}));
    platform["name"] = "<b>mine</b>\x1b";
    folder.write("mine.json", platform.dump());
    EXPECT_THAT(
        output_of({"lab", "run", "split", "--platform", "mine.json", "--workload", "work.json", "-o", "a.json"}),
        AllOf(HasSubstr("<b>mine</b>\\x1b"), HasSubstr("haar search")));
    output_of({"lab", "run", "split", "--platform", "v100", "--workload", "work.json", "-o", "b.json"});
    EXPECT_EQ(output_of({"lab", "report", "a.json", "b.json", "-o", "page.html", "--export", "data"}), "");
    EXPECT_THAT(test::content_of(folder / "page.html"), AllOf(HasSubstr("&#60;b&#62;mine"), HasSubstr("Tesla V100")));
    EXPECT_THAT(folder.names("data"),
                AllOf(Contains("results.csv"), Contains("2-split-tesla-v100.json"), Contains(EndsWith(".svg"))));
}

TEST_F(LabCommand, NamesWhatIsWrong) {
    folder.write("tiny.pgm", "P5 2 2 255 abcd");
    expect_refusal(
        {"lab", "run", "power", "--platform", "llano", "--photo", "tiny.pgm", "--hold", "0.1", "--repeat", "1"}, 1,
        "runs no kernel");
    expect_refusal({"lab", "run", "power", "--platform", "k20", "--set-limits"}, 2, "excludes");
    expect_refusal({"lab", "report", "-o", "page.html", "--export", "face.jpg"}, 1, "cannot create the folder");
    expect_refusal({"lab"}, 2, "list, run, report or platform");
    expect_refusal({"lab", "run", "speed"}, 2, "no experiment 'speed'");
    expect_refusal({"lab", "run", "split", "--devices", "cpu", "--platform", "k20"}, 2, "excludes");
    expect_refusal({"lab", "run", "split", "--workload", "face.jpg"}, 2, "requires --platform");
    expect_refusal({"lab", "run", "split", "--platform", "k21"}, 1, "no platform or file 'k21'");
    expect_refusal({"lab", "run", "split", "--platform", "face.jpg"}, 1, "no valid JSON");
    expect_refusal({"lab", "run", "split", "--platform", "k20", "--workload", "none"}, 1, "the workload 'none'");
    expect_refusal({"lab", "run", "split", "-o", "no/folder/a.json"}, 1, "cannot write");
    expect_refusal({"lab", "report", "face.jpg"}, 2, "--output is required");
    expect_refusal({"lab", "report", "face.jpg", "-o", "./face.jpg"}, 2, "would overwrite");
    expect_refusal({"lab", "report", "blank.pgm", "-o", "a.html"}, 1, "the result 'blank.pgm'");
}

}  // namespace
}  // namespace tandem::cli
