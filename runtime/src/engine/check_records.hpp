#pragma once

#include <tandem/devices/device_info.hpp>

#include <array>
#include <cstdint>
#include <unordered_map>

namespace tandem::detail {

struct Task;

/// How the checks of one kernel have gone, with one set of shapes and footprints.
struct CheckRecord {
    /// Where it has run without a failure, and needs no more checks.
    DeviceSet passed;
    /// The tasks that are being checked for it.
    int under_way = 0;
};

/// Decides which tasks are checked outside checked mode: the first that meet a set of shapes and footprints.
class CheckRecords {
public:
    /// For a task whose shapes are resolved. Null if it needs no check. A record stays where it is.
    CheckRecord* find(const Task& task);

private:
    /// Arguments and sizes that change from call to call would be checked for ever. So other arguments get a record
    /// only among the first few, and other shapes only up to the second number.
    static constexpr int most_for_arguments = 4;
    static constexpr int most_variants = 12;

    struct Variant {
        std::uint64_t shapes = 0;
        std::uint64_t arguments = 0;
        CheckRecord record = {};
    };

    /// One kernel with the same kinds of footprint, whose buffers are as much larger or smaller than the grid.
    struct Kind {
        int count = 0;
        std::array<Variant, most_variants> variants = {};
    };

    std::unordered_map<std::uint64_t, Kind> kinds_;
};

}  // namespace tandem::detail
