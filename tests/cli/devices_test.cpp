#include "command_fixture.hpp"

#include <sched.h>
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

TEST_F(DevicesCommand, ChecksEveryDevice) {
    devices_variable = "all,emulated,emulated:warp=64";
    const json report = json::parse(output_of({"devices", "--check", "--json"}));
    EXPECT_EQ(report.at("checks").size(), 6 * report.at("devices").size());
    for (const json& check : report["checks"]) EXPECT_EQ(check.at("failure"), nullptr) << check;
}

TEST_F(DevicesCommand, FailsWithACheck) {
    devices_variable = "cpu,emulated:fault=4";
    const Outcome outcome = tandem({"devices", "--check"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(lines_of(outcome.output), Contains(MatchesRegex("cpu +zero-copy memory +passed")));
    EXPECT_THAT(lines_of(outcome.output), Contains(MatchesRegex("emulated0 +zero-copy memory +FAILED: .*fault.*")));
}

TEST_F(DevicesCommand, CountsTheCoresThatTheMaskAndTheQuotaAllow) {
    const auto cores = [&] { return json::parse(output_of({"devices", "--json"}))["devices"][0]["compute_units"]; };
    const int all = cores();
    if (all < 2) GTEST_SKIP() << "this takes two cores";
    launcher = {"taskset", "--cpu-list", std::to_string(sched_getcpu())};
    EXPECT_EQ(cores(), 1);
    launcher.clear();

    variables = {"TANDEM_SYSFS=sys"};
    folder.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    for (const auto& [quota, expected] : {std::pair{"50000", 1}, {"150000", 2}, {"max", all}}) {
        folder.write("sys/fs/cgroup/cpu.max", quota + std::string{" 100000\n"});
        folder.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", expected == all ? "-1" : quota);
        EXPECT_EQ(cores(), expected) << quota;
    }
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
