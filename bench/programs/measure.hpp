#pragma once

#include <optional>
#include <string>
#include <vector>

namespace programs {

/// The device list that stands for leaving TANDEM_DEVICES unset.
inline constexpr const char* default_list = "default";

/// How a run ends, and its exit status. A run that throws or crashes is `wrong` too.
enum class Outcome { right = 0, wrong = 1, no_devices = 77 };

/// The runs of one program on one device list. They stop at the first that is not right.
struct Timing {
    std::string list;
    /// If it is set, the second device gets this part of every dispatch that it can share.
    std::optional<double> fixed_share = {};
    Outcome outcome = Outcome::right;
    std::vector<double> runs_ms = {};
    /// It is so far behind another list that more runs would tell nothing.
    bool is_run_once = false;

    double mean_ms() const;
};

/// Times `runs` new processes of this executable for each list, with the lists taking turns. It changes TANDEM_DEVICES.
/// Throws std::system_error if it cannot start a process.
std::vector<Timing> measure(const std::string& program, const std::vector<std::string>& lists, int runs);

/// The same on one list of two devices: with the default policy, and with the fixed share that a search finds best.
std::vector<Timing> measure_against_fixed(const std::string& program, const std::string& list, int runs);

}  // namespace programs
