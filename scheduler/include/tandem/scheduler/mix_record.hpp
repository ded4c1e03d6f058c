#pragma once

#include <tandem/devices/device_info.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace tandem::detail {

/// By what factor the runs on each mix of devices took longer than their devices' rates explain: through chunks too
/// coarse to balance, say, or copies that take memory bandwidth from the CPU.
class MixRecord {
public:
    void observe(DeviceSet mix, double factor) {
        const auto found = std::ranges::find(entries_, mix, &Entry::mix);
        if (found == entries_.end()) return entries_.push_back({mix, factor, std::min(factor, 1.0)});
        // A disturbance only ever adds time, so it takes two slow runs in a row to count.
        found->factor = std::min(std::exchange(found->latest, factor), factor);
    }

    /// `untried` for a mix that has not run.
    double factor(DeviceSet mix, double untried) const {
        const auto found = std::ranges::find(entries_, mix, &Entry::mix);
        return found != entries_.end() ? found->factor : untried;
    }

    void clear() { entries_.clear(); }

private:
    struct Entry {
        DeviceSet mix;
        double latest;
        double factor;
    };

    std::vector<Entry> entries_;
};

}  // namespace tandem::detail
