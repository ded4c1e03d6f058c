#pragma once

// How the grid of a kernel task can be cut up.

#include <tandem/engine/work.hpp>

#include <algorithm>

namespace tandem::detail {

/// Fills in the workgroup, unless the grid has named one, and widens the grain to suit it. Doing it twice changes
/// nothing.
void complete(Geometry& geometry, Body body);

/// The slices at whose multiples devices may share the task.
Index granule_of(const Work& work);

/// Whether the task writes an element both within these slices and outside them.
bool shares_writes(const Work& work, Range slices);

/// Whether separate chunks may run on separate devices.
bool is_divisible(const Work& work);

/// Whether it may run as several chunks, one after another.
bool can_take_turns(const Work& work);

/// Whether it is serial, or is to be reproducible and reduces into bins whose totals depend on the order.
bool needs_one_thread(const Task& task);
/// Whether a footprint function tells how the task's data is spread over its slices.
bool can_be_weighed(const Work& work);

/// Translates between the slices of a task and the *positions* in which its split counts, which have the same range.
/// They are the same unless the task is weighed. Then equal numbers of positions touch equally many bytes, so that the
/// long rows of a sparse matrix count for what they cost.
class Scale {
public:
    explicit Scale(const Work& work);

    /// The first slice of a granule, or the end. It never falls as `position` rises.
    Index slice_at(Index position) const;
    Range slices_at(Range positions) const { return {slice_at(positions.first), slice_at(positions.last)}; }

    /// The first position of a granule, or the end, that lies at `slice` or above.
    Index position_of(Index slice) const;

private:
    /// The bytes that the slices below `slice` touch.
    double weight_below(Index slice) const;
    Index boundary(Index granules) const { return std::min(granules * granule_, slices_); }

    const Work& work_;
    Index slices_;
    Index granule_;
    /// 0 unless the task is weighed.
    double weight_per_position_;
};

/// The task's parallelism over the parallelism that fills `device`.
double occupancy(const Work& work, const DeviceInfo& device);

}  // namespace tandem::detail
