#pragma once

#include <tandem/lab/simulator.hpp>
#include <tandem/memory/range_map.hpp>
#include <tandem/scheduler/transfer_costs.hpp>

#include "simulator/hardware.hpp"

#include <map>

namespace tandem::lab {

using Activities = std::vector<std::shared_ptr<const Activity>>;

/// One buffer of a simulation: which memories hold which of its bytes, and the copies that change that. Memories have
/// no size here, so nothing is evicted.
class Whereabouts {
public:
    /// The memory that `device` works in for this access: its own, or the host's, which has the CPU's number.
    DeviceId home(const Workload::Access& access, DeviceId device, const Hardware& hardware) const;
    detail::Operand operand(const Workload::Access& access) const;
    Index missing_bytes(Range range, DeviceId memory) const;

    /// Starts the copies that make `range` valid in `memory`, and adds those to wait for to `awaited`.
    void fetch(Range range, DeviceId memory, Hardware& hardware, std::optional<Bound> relief, Activities& awaited);
    /// Starts a copy to the host behind `writer`. It counts once `note_written` has been told of it.
    std::shared_ptr<const Activity> send_back(Range range, const std::shared_ptr<const Activity>& writer,
                                              Hardware& hardware, std::optional<Bound> relief);
    void note_written(Range range, DeviceId memory, Range sent_back = {});

    Index bytes = 0;
    Placement placement = Placement::automatic;
    /// In bytes.
    detail::Reuse reuse;
    Index queued_kernels = 0;
    /// By device, the shares of the dispatch that wrote it last. Empty if the CPU had all.
    std::vector<double> layout;

private:
    detail::RangeMap<DeviceSet> holders_;
    /// By device, the latest copy to it and the latest from it.
    std::map<DeviceId, std::shared_ptr<const Activity>> uploads_;
    std::map<DeviceId, std::shared_ptr<const Activity>> downloads_;
};

/// What a part of the grid, from 0 to 1, touches.
Range footprint_of(const Workload::Access& access, double first, double last);

inline bool fetches_values(const Workload::Access& access) {
    return access.mode != AccessMode::append && detail::needs_values(access.mode);
}

}  // namespace tandem::lab
