#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

namespace tandem::detail {

/// The median of the last three samples: one spike does not move it, and a lasting change does after two. Of two
/// samples it is the lower, since what disturbs a time, such as a first launch, makes it longer.
class Estimate {
public:
    void add(double sample) {
        if (is_settled()) {
            samples_ = {samples_[1], samples_[2], sample};
        } else {
            samples_[count_++] = sample;
        }
    }

    /// For a sample that was taken after a break, with cold caches or sleeping threads, and so is an upper bound.
    void add_cold(double sample) {
        constexpr double most_cold_factor = 2;
        const double before = value().value_or(0);
        if (sample < before) add(sample);
        if (sample < before || sample > most_cold_factor * before || !is_settled()) add(sample);
    }

    std::optional<double> value() const {
        if (count_ == 0) return std::nullopt;
        if (count_ == 1) return samples_[0];
        const double low = std::min(samples_[0], samples_[1]);
        return count_ == 2 ? low : std::clamp(samples_[2], low, std::max(samples_[0], samples_[1]));
    }

    /// Oldest first.
    std::span<const double> samples() const { return {samples_.data(), count_}; }
    bool is_settled() const { return count_ == samples_.size(); }

private:
    std::array<double, 3> samples_{};
    std::size_t count_ = 0;
};

}  // namespace tandem::detail
