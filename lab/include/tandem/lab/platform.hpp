#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::lab {

/// Where a figure of a platform comes from.
enum class Origin { assumed, published, measured };

/// A figure of a platform, in the unit that its member names.
struct Value {
    double number = 0;
    Origin origin = Origin::assumed;
};

/// One step of a processor's clock. Its working power goes with the clock and the square of the voltage.
struct ClockState {
    double megahertz;
    double volts;
};

/// What a CPU and a GPU have in common. Rates are those of all units at the highest clock.
struct Processor {
    std::string model = {};
    Value units = {1};
    /// Single precision, with a multiply-add as two.
    Value gflops = {1};
    /// For a CPU the host's memory, for a GPU its own.
    Value memory_gb_per_second = {1};
    Value memory_latency_ns = {};
    Value idle_watts = {};
    Value busy_watts = {1};
    /// Rising.
    std::vector<ClockState> clocks = {{1000, 1}};
    Origin clocks_origin = Origin::assumed;
    /// From dispatching a kernel of one item to hearing of its end.
    Value launch_us = {};
};

/// One model of GPU in a platform, and its way to the host's memory.
struct Gpu : Processor {
    /// How many of these there are, each with a link of its own.
    int count = 1;
    /// It is on the CPU's chip: its memory is a part of the host's, and one sensor covers both.
    bool integrated = false;
    /// What a kernel gets of the host's memory, zero-copy.
    Value host_gb_per_second = {1};
    Value host_latency_ns = {};
    /// Copies, in each direction.
    Value link_gb_per_second = {1};
    Value copy_latency_us = {};
};

/// A machine for the simulator.
struct Platform {
    std::string name = {};
    std::string description = {};
    /// What all processors and links together can get of the host's memory.
    Value host_gb_per_second = {1};
    /// The hardware lowers clocks to keep all processors together under this. 0: there is no such limit.
    Value shared_limit_watts = {};
    Processor cpu = {};
    std::vector<Gpu> gpus = {};

    /// The names of those that come with Tandem.
    static std::vector<std::string> names();

    /// One of those, or else a file. These two throw Error, naming what is wrong and where.
    static Platform load(const std::filesystem::path& name_or_file);
    static Platform parse(std::string_view text);

    /// Measures the devices of a list, as `RuntimeOptions::devices` takes it, which takes some seconds. What has no
    /// sensor is assumed. Throws as Runtime does.
    static Platform measure(const std::string& devices = {});

    std::string to_text() const;
};

}  // namespace tandem::lab
