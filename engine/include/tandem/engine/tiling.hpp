#pragma once

#include <tandem/engine/work.hpp>

#include <boost/container/flat_map.hpp>

namespace tandem::detail {

/// A row of kernels that depend on each other only slice by slice, so that one part of the grid, a *tile*, can be taken
/// through all of them before the next: while it is in a core's cache, or on an accelerator that has no room for the
/// rest. The first kernel is the *leader*, and those that wait for it are its *followers*.
///
/// An accelerator takes its tiles from the top down, one at a time. There a kernel may read a halo: each follower's
/// tile then lies higher than the one before by its *skew*, so that it finds its inputs made, and overwrites none that
/// a lower tile needs.
class Tiling {
public:
    struct Follower {
        Task* task;
        Index skew;
    };

    /// Fewer than a lane lets be in flight.
    static constexpr std::size_t most_followers = 128;

    /// For `device` alone. Finds no followers unless tiles would pay. `leader` has no predecessors left.
    Tiling(const Work& leader, const DeviceInfo& device, const Candidate& candidate);

    std::span<const Follower> followers() const { return followers_; }
    /// As a part of the grid.
    double tile_share() const;

    /// A follower's part of the leader's tile.
    static Range skewed(Range tile, Index skew, Index slices);

private:
    /// How the row uses one buffer.
    struct Usage {
        Index bytes = 0;
        bool is_written = false;
        bool is_by_slice = true;
    };

    bool try_add(const Task& task);
    Task* find_next(Task& last) const;

    const Work& leader_;
    const DeviceInfo& device_;
    std::vector<Follower> followers_;
    boost::container::flat_map<const History*, Usage> usages_;
    Index widest_halo_ = 0;
};

}  // namespace tandem::detail
