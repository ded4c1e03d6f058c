#pragma once

// What the whereabouts of a task's data, and the habits of its buffers, mean for its plan.

#include <tandem/engine/work.hpp>

namespace tandem::detail {

/// Decides which of the task's `automatic` buffers accelerators reach zero-copy. True if any access is served so.
bool choose_serving(Work& work);

/// What that would decide for an access now.
bool is_likely_zero_copy(const TaskAccess& access);

/// Where the candidates of a task would find its data. It asks the buffers once, so that plans need no lock of theirs.
class Whereabouts {
public:
    explicit Whereabouts(const Work& work);

    /// Adds the transfers that the task would need to the candidate in `slot`. `link` is the accelerator that they
    /// would go through.
    void add_transfer_costs(std::size_t slot, const DeviceCosts& link, Index memory_bytes, Candidate& candidate) const;
    /// What devices would have to exchange if the task, and those like it, were split.
    double exchange_seconds(const DeviceCosts& link) const;

private:
    struct Place {
        bool is_on_host;
        Index missing_bytes;
    };

    const Work& work_;
    /// By parameter, and the last then by slot. A footprint with holes is taken as that many elements in a row.
    boost::container::small_vector<Range, 8> footprints_;
    boost::container::small_vector<Habits, 8> habits_;
    boost::container::small_vector<Place, 16> places_;
};

/// Whether `device` would find all of the task's data in the host's memory.
bool works_in_host_memory(const Work& work, DeviceId device);

/// Teaches the buffers' habits a kernel that starts. This also sets which results are sent to the host unasked.
void note_kernel_uses(Work& work);
/// The same for a host task or a host access, under the storage's lock.
void note_host_use(const TaskAccess& access, const Region& elements);
/// Notes in the buffers that a split has written which device has which share of them in the end.
void note_final_layout(const Work& work);

/// The offsets in `argument` that the host is about to read, once the task has written them.
Range wanted_by_host(const Work& work, const Argument& argument);

}  // namespace tandem::detail
