#include "on_made_up_machine.hpp"

namespace tandem::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

using Sensors = OnMadeUpMachine;

TEST_F(Sensors, ThatAreMissingSayWhyAndGiveNoFigure) {
    const ScratchFolder empty;
    const Runtime runtime{{.devices = "cpu,emulated,emulated:bus=3",
                           .power = {.sysfs = empty.path(), .nvml_library = empty / "none.so"}}};
    const std::vector<DevicePower> all = runtime.power();
    ASSERT_EQ(all.size(), 3);
    EXPECT_THAT(all[0].missing, HasSubstr("no RAPL"));
    EXPECT_THAT(all[1].missing, HasSubstr("no PCI device"));
    EXPECT_THAT(all[2].missing, HasSubstr("NVML cannot be loaded"));
    for (const DevicePower& device : all)
        EXPECT_FALSE(!device.source.empty() || device.clock_hertz || device.watts || device.joules);
}

TEST_F(Sensors, OfNvmlAreMatchedByBusAndNameWhatThrottles) {
    machine.set("nvml/clock", "1200");
    machine.set("nvml/reasons", std::to_string(0x1 | 0x4 | 0x40));
    const std::vector<DevicePower> all = Runtime{"emulated:bus=4,emulated:bus=3"}.power();
    EXPECT_THAT(all[1].missing, HasSubstr("find the card"));
    const DevicePower& card = all[2];
    EXPECT_EQ(card.source, "NVML");
    EXPECT_EQ(card.driver, "1.2.3");
    EXPECT_EQ(card.scope, EnergyScope::gpu_board);
    EXPECT_EQ(card.clock_hertz, 1.2e9);
    EXPECT_EQ(card.highest_clock_hertz, 2e9);
    EXPECT_EQ(card.is_idle, true);
    EXPECT_THAT(card.throttle_reasons, Optional(ElementsAre("power cap", "temperature")));
    EXPECT_DOUBLE_EQ(*card.watts, 10.5);
    EXPECT_DOUBLE_EQ(*card.limit_watts, 300);
    EXPECT_DOUBLE_EQ(*card.joules, 123.456);
    EXPECT_FALSE(card.is_estimate);
}

TEST_F(Sensors, LeaveOutWhatACardDoesNotSupport) {
    std::filesystem::remove(machine.folder() / "nvml/energy");
    const DevicePower card = Runtime{"emulated:bus=3"}.power()[1];
    EXPECT_FALSE(card.joules);
    EXPECT_TRUE(card.watts);
}

TEST_F(Sensors, OfAmdgpuEstimateEnergyAndOnAnApuCoverTheChip) {
    const Runtime runtime{"emulated:bus=2,emulated:bus=2:integrated=1"};
    const DevicePower card = runtime.power()[1];
    EXPECT_EQ(card.source, "amdgpu");
    EXPECT_EQ(card.scope, EnergyScope::gpu_board);
    EXPECT_EQ(card.clock_hertz, 1.1e9);
    EXPECT_EQ(card.highest_clock_hertz, 2.2e9);
    EXPECT_DOUBLE_EQ(*card.watts, 35);
    EXPECT_TRUE(card.is_estimate);
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    EXPECT_GE(*runtime.power()[1].joules - *card.joules, 35 * 0.02);
    EXPECT_EQ(runtime.power()[2].scope, EnergyScope::whole_chip);
}

TEST_F(Sensors, OfRaplCountPackagesOnceAndAcrossAWrap) {
    const Runtime runtime{"cpu"};
    const DevicePower first = runtime.power()[0];
    EXPECT_EQ(first.source, "RAPL and cpufreq");
    EXPECT_EQ(first.governor, "schedutil");
    EXPECT_EQ(first.clock_hertz, 3.4e9);
    EXPECT_DOUBLE_EQ(*first.limit_watts, 65);
    machine.set("sys/class/powercap/intel-rapl:0:0/energy_uj", "700000");
    for (const auto& [counter, joules] : {std::pair{"9500000", 0.5}, {"2000000", 3.0}, {"1000000", 12.0}}) {
        machine.set(MadeUpMachine::cpu_energy, counter);
        EXPECT_NEAR(*runtime.power()[0].joules - *first.joules, joules, 1e-9);
    }
}

TEST_F(Sensors, TellThePlanOfANewClockBeforeAnyRunDoes) {
    const auto watcher = std::make_shared<Watcher>();
    // Clocks are watched only for work of a millisecond or more, which many threads would finish sooner.
    Runtime runtime{{.devices = "cpu:threads=1,emulated:bus=3", .policy = watcher}};
    work_until(runtime, [&] { return watcher->seconds > 0; });
    const double usual = watcher->seconds;
    machine.set("nvml/clock", "1000");
    work_until(runtime, [&] { return watcher->seconds != usual; });
    EXPECT_DOUBLE_EQ(watcher->seconds, 2 * usual);
    machine.set("nvml/clock", "2000");
    work_until(runtime, [&] { return watcher->seconds == usual; });
}

}  // namespace
}  // namespace tandem::test
