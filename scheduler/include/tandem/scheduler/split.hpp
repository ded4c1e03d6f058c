#pragma once

#include <tandem/queues/range.hpp>
#include <tandem/scheduler/policy.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace tandem::detail {

/// Hands out the slices of one dispatch to its devices, chunk by chunk.
///
/// Each device starts with a *home*: a run of slices as long as its share. The CPU works upward through its own and an
/// accelerator downward, so that the boundary between them is the last thing to be settled. A device whose home is used
/// up takes from the far end of the home that would finish last, as long as that brings the end forward.
class Split {
public:
    struct Work {
        Index slices;
        /// Chunks start at multiples of this many slices.
        Index granule;
        /// No chunk of fewer slices is worth its overhead, as far as is known before the first has run.
        Index least_chunk;
        bool divisible;
    };

    /// Plans a dispatch; an object can be used for one after another. Throws Error if the policy's weights are
    /// unusable.
    void begin(const Work& work, std::span<const Candidate> candidates, const Policy& policy);

    /// The devices that take part. A *slot* is a position among them.
    std::size_t slots() const { return parts_.size(); }
    DeviceId device(std::size_t slot) const { return parts_[slot].device; }

    /// The next chunk for `slot`, or an empty range if it should get none for now.
    Range next(std::size_t slot);

    /// `seconds` is the time that the chunk ran, if it was timed.
    void finished(std::size_t slot, Index slices, std::optional<double> seconds);

private:
    struct Part {
        DeviceId device;
        /// In granules, as are the counts below.
        Range home;
        double overhead_seconds;
        double transfer_seconds_each;
        std::optional<double> compute_seconds_each;
        Index in_flight = 0;
        int chunks_in_flight = 0;

        bool works_upward() const { return device == cpu_device; }
        double seconds_each() const { return std::max(transfer_seconds_each + *compute_seconds_each, 1e-15); }
    };

    void lay_out_homes(std::span<const Candidate> candidates);
    Index own_chunk(const Part& part) const;
    Range steal(const Part& thief);

    Work work_{};
    bool rebalances_ = false;
    std::vector<double> weights_;
    std::vector<Part> parts_;
};

}  // namespace tandem::detail
