#pragma once

// What the whereabouts of a task's data, and the habits of its buffers, mean for its plan.

#include <tandem/engine/work.hpp>

namespace tandem::detail {

/// Decides which of the task's `automatic` buffers accelerators reach zero-copy. True if any access is served so.
bool choose_serving(Work& work);

/// What that would decide for an access now.
bool is_likely_zero_copy(const TaskAccess& access);

/// A task's data, as the scheduler sees it. It asks the buffers once, so that plans need no lock of theirs.
struct Whereabouts {
    /// Adds itself to `facts`, which has its devices, and must not outlive it.
    Whereabouts(const Work& work, Facts& facts);

    /// A footprint with holes is taken as that many elements in a row.
    boost::container::small_vector<Operand, 8> operands;
    boost::container::small_vector<Place, 16> places;
};

/// Whether `device` would find all of the task's data in the host's memory.
bool works_in_host_memory(const Work& work, DeviceId device);

/// Teaches the buffers' habits a kernel that starts. This also sets which results are sent to the host unasked.
void note_kernel_uses(Work& work, double advantage_seconds);
/// The same for a host task or a host access, under the storage's lock.
void note_host_use(const TaskAccess& access, const Region& elements);
/// Notes in the buffers that a split has written which device has which share of them in the end.
void note_final_layout(const Work& work);

/// The offsets in `argument` that the host is about to read, once the task has written them.
Range wanted_by_host(const Work& work, const Argument& argument);

}  // namespace tandem::detail
