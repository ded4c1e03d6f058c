#include "command_fixture.hpp"
#include "process.hpp"

#include <support/made_up_machine.hpp>

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

namespace tandem::cli {
namespace {

using ::testing::Contains;
using ::testing::MatchesRegex;

class PowerInTheCommand : public CommandTest {
protected:
    PowerInTheCommand() { variables = machine.variables(); }

    test::MadeUpMachine machine;
};

TEST_F(PowerInTheCommand, DevicesShowsWhatTheSensorsSay) {
    devices_variable = "cpu,emulated:bus=2,emulated:bus=3,emulated";
    machine.set("nvml/reasons", "4");
    const std::vector<std::string> lines = lines_of(output_of({"devices"}));
    EXPECT_THAT(lines, Contains(MatchesRegex("cpu +3400 +3600 +0 +65 +counter +CPU package +- +RAPL and cpufreq")));
    EXPECT_THAT(lines, Contains(MatchesRegex("emulated0 +1100 +2200 +35 +200 +estimate +GPU board +- +amdgpu")));
    EXPECT_THAT(lines, Contains(MatchesRegex("emulated1 .* counter +GPU board +power cap +NVML")));
    const auto devices = nlohmann::json::parse(output_of({"devices", "--json"})).at("devices");
    EXPECT_EQ(devices.at(2).at("power").at("watts"), 10.5);
    EXPECT_EQ(devices.at(3).at("power").at("watts"), nullptr);
}

TEST_F(PowerInTheCommand, ClocksArePutBackAtASignal) {
    for (const int signal : {SIGINT, SIGTERM}) {
        const Descriptor nothing{"/dev/null", O_RDWR};
        Process process{
            command_line({"detect", "face.jpg", "--repeat", "1000000", "--objective", "energy", "--set-clocks"}),
            nothing, nothing, nothing};
        while (!machine.differs(test::MadeUpMachine::cpu_ceiling, "3600000")) std::this_thread::yield();
        process.send(signal);
        EXPECT_EQ(process.wait(), -signal);
        EXPECT_EQ(machine.get(test::MadeUpMachine::cpu_ceiling), "3600000");
        EXPECT_THAT(machine.folder().names("journal"), ::testing::IsEmpty());
    }
}

TEST_F(PowerInTheCommand, ObjectivesFindTheSameFace) {
    EXPECT_THAT(output_of({"detect", "face.jpg", "--objective", "energy-delay", "--power-budget", "100"}),
                ::testing::HasSubstr("1 detection"));
    expect_refusal({"detect", "face.jpg", "--objective", "speed"}, 2, "time, energy or energy-delay");
    expect_refusal({"detect", "face.jpg", "--power-budget", "0"}, 2, "a number above 0");
}

}  // namespace
}  // namespace tandem::cli
