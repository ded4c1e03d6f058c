#include "command_fixture.hpp"

#include <nlohmann/json.hpp>

namespace tandem::cli {
namespace {

using nlohmann::json;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

using DevicesCommand = CommandTest;

TEST_F(DevicesCommand, PrintsATableByDefault) {
    devices_variable = "cpu:threads=1,emulated";
    EXPECT_THAT(lines_of(output_of({"devices"})),
                ElementsAre(MatchesRegex("device +units +warp +memory +architecture +model"),
                            MatchesRegex("cpu +1 +[0-9]+ +[0-9.]+ [MG]iB +.+"), StartsWith("emulated"), "",
                            "cpu has no sensor: there is no RAPL, and there is no cpufreq",
                            "emulated0 has no sensor: it is no PCI device"));
}

TEST_F(DevicesCommand, PrintsOneObjectInJson) {
    devices_variable = "cpu:threads=1,emulated";
    const json report = json::parse(output_of({"devices", "--json"}));
    EXPECT_EQ(report.at("missing"), json::array());
    ASSERT_EQ(report.at("devices").size(), 2);
    const json& cpu = report["devices"][0];
    EXPECT_EQ(cpu.at("name"), "cpu");
    EXPECT_EQ(cpu.at("kind"), "cpu");
    EXPECT_NE(cpu.at("model"), "");
    EXPECT_NE(cpu.at("architecture"), "");
    EXPECT_EQ(cpu.at("compute_units"), 1);
    EXPECT_GE(cpu.at("warp_size"), 1);
    EXPECT_GT(cpu.at("memory_bytes"), 0);
    EXPECT_EQ(report["devices"][1].at("kind"), "emulated");
}

TEST_F(DevicesCommand, ListsAGpuOrTheReasonWhyNot) {
    devices_variable = "all";
    const json report = json::parse(output_of({"devices", "--json"}));
    if (report.at("devices").size() > 1) {
        EXPECT_EQ(report["devices"][1].at("kind"), "gpu");
    } else {
        const std::string name = report.at("missing").at(0).at("name");
        const std::string reason = report["missing"][0].at("reason");
        EXPECT_NE(reason, "");
        EXPECT_THAT(lines_of(output_of({"devices"})), Contains(name + " is not available: " + reason));
    }
}

}  // namespace
}  // namespace tandem::cli
