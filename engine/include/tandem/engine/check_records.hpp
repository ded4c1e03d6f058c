#pragma once

#include <tandem/engine/specs.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <unordered_map>

namespace tandem::detail {

/// How the checks of one kernel have gone, with one set of shapes and footprints. Relaxed: at worst a check is
/// repeated.
struct CheckRecord {
    bool has_passed(DeviceId device) const { return (passed.load(std::memory_order_relaxed) >> device & 1) != 0; }
    void note_pass(DeviceId device) { passed.fetch_or(std::uint64_t{1} << device, std::memory_order_relaxed); }

    /// By device, whether it has run there without a failure, and needs no more checks.
    std::atomic<std::uint64_t> passed{0};
    /// The tasks that are being checked for it.
    std::atomic<int> under_way{0};
};

/// Decides which tasks are checked outside checked mode: the first that meet a set of shapes and footprints. Any
/// thread.
class CheckRecords {
public:
    /// Null if the task needs no check. A record stays where it is.
    CheckRecord* find(const Task& task, const Geometry& geometry);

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

    CheckRecord& look_up(std::uint64_t kind, std::uint64_t shapes, std::uint64_t arguments);

    /// Tells the threads' memories of this object from those of another.
    const std::uint64_t identity_ = new_identity();
    static std::uint64_t new_identity();

    SpinLock lock_;
    std::unordered_map<std::uint64_t, Kind> kinds_;
};

}  // namespace tandem::detail
