#pragma once

#include <tandem/devices/device_info.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace tandem::detail {

/// How much longer the runs on each mix of devices took than their devices' rates explain. Times are for a unit of
/// work.
///
/// The cause may scale with the time, as chunks too coarse to balance do, or be a floor under it, as when copies and
/// the CPU use up the host's memory. One setting cannot tell them apart, so the record hopes for the first at faster
/// settings and for the second at slower ones, until runs there have shown otherwise.
class MixRecord {
public:
    void observe(DeviceSet mix, double modelled_seconds, double seconds);

    /// The least that the runs so far leave possible. Nothing for a mix that has not run.
    std::optional<double> least_seconds(DeviceSet mix, double modelled_seconds) const;

    /// The same without the hope for a mix that has run only once, or never.
    double likely_seconds(DeviceSet mix, double modelled_seconds) const;

    void clear() { *this = {}; }

private:
    /// A run took `seconds`, which is `factor` times what was modelled. A floor has an infinite factor.
    struct Excess {
        double factor;
        double seconds;

        double least_seconds(double modelled_seconds) const { return std::min(factor * modelled_seconds, seconds); }
        Excess confirmed_by(Excess other, double fastest_seconds) const;
    };

    struct Entry {
        DeviceSet mix;
        Excess latest;
        double fastest_seconds;
        /// What holds at every setting. Under 1 if the mix is faster than modelled.
        double factor;
        /// Oldest first.
        std::vector<Excess> confirmed = {};
    };

    std::vector<Entry> entries_;
    double latest_factor_ = 1;
};

}  // namespace tandem::detail
