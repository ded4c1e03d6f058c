#pragma once

#include <tandem/devices/device_info.hpp>
#include <tandem/devices/timing.hpp>

#include <compare>
#include <cstdint>
#include <deque>
#include <iosfwd>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace tandem::detail {

/// Collects what ran where, and writes it in Chrome's trace format, which Perfetto reads. One thread at a time.
class Trace {
public:
    enum class Unit { compute, upload, download };

    struct Span {
        DeviceId device;
        Unit unit;
        Timing timing;
        /// The task's serial number and its chunk; for a copy, 0 and the bytes.
        std::uint64_t task;
        Range extent;
    };

    void add(std::string_view name, const Span& span);
    void add_dependency(std::uint64_t from_task, std::uint64_t to_task);

    /// `devices` is by device number.
    void write(std::ostream& out, const std::vector<DeviceInfo>& devices) const;

    /// The records that were left out, because a trace holds a limited number.
    std::size_t dropped() const { return dropped_; }

private:
    struct NamedSpan : Span {
        const std::string* name;
    };

    struct Dependency {
        std::uint64_t from;
        std::uint64_t to;

        auto operator<=>(const Dependency&) const = default;
    };

    bool has_room();

    double start_seconds_ = now_seconds();
    std::unordered_set<std::string> names_;
    std::deque<NamedSpan> spans_;
    std::deque<Dependency> dependencies_;
    std::size_t dropped_ = 0;
};

}  // namespace tandem::detail
