#pragma once

// What a submitter says of a task beyond what tasks/ needs to know. It lies in the task's arena, and is kept small so
// that a usual kernel fits its record.

#include <tandem/devices/device.hpp>
#include <tandem/devices/reduction.hpp>
#include <tandem/engine/buffer_state.hpp>
#include <tandem/scheduler/objective.hpp>
#include <tandem/scheduler/policy.hpp>

namespace tandem::detail {

struct Work;

/// A task has fewer.
inline constexpr std::size_t most_accesses = std::size_t{1} << 24;

struct QueueSettings {
    Objective objective = {};
    const ResidentCode* resident_code = nullptr;
    ResidentStream* resident_stream = nullptr;
};

/// For an access that a TaskAccess has no room to describe.
struct AccessDetail {
    FootprintRule footprint = {};
    /// The bound of an append. 0: none.
    Index most_per_item = 0;
    const Reduction* reduction = nullptr;
};

struct KernelOptions {
    /// None: the devices of the runtime's list.
    std::optional<DeviceSet> devices = {};
    /// Null: the runtime's. The task's arena keeps it.
    const std::shared_ptr<const Policy>* policy = nullptr;
    double work_per_item = 1;
    Slicing slicing = {};
    /// Not 0 for a task that drains a list: the items of its grid for each element.
    int items_per_element = 0;
    /// The last access is to the list that gives the grid its length, and is no parameter of the kernel.
    bool grid_from_list = false;
    bool is_reproducible = false;
    /// Its body is FusedBodies, for the one device in `devices`.
    bool is_fused = false;
};

/// What one device ran in one go.
struct RanChunk {
    DeviceId device;
    Range slices;
};

struct KernelSpec {
    static KernelSpec& of(const Task& task) { return *std::get<Kernel>(task.payload).spec; }

    /// `geometry` must be valid. Its slicing goes in the options.
    void set_geometry(const Geometry& geometry);
    Geometry geometry() const;

    Index grid[3] = {};
    std::uint32_t scratch_bytes = 0;
    std::uint16_t workgroup[3] = {};
    std::uint8_t dimensions = 1;
    /// A host access waits for what it writes. Relaxed: that access fetches whatever was not sent.
    std::atomic<bool> is_last_writer{false};
    /// These and `chunks` are set when it finishes.
    std::uint32_t chunk_count = 0;
    RanChunk* chunks = nullptr;
    KernelOptions* options = nullptr;
    /// From its start until it finishes. It changes under the task's lock.
    Work* work = nullptr;
    /// Where it ends, once the task is issued.
    Fence issued = {};
};

/// The defaults, unless the task is a kernel that has some.
const KernelOptions& options_of(const Task& task);

/// The elements by which an access is ordered: its footprint, or all of them if that is not known yet.
Region ordered_elements(const BufferState& buffer, const FootprintRule& footprint, const Chunk& all,
                        bool grid_from_list);

/// For the submitter. It copies the reduction. `elements` are not periodic.
void add_access(Task& task, BufferState& buffer, AccessMode mode, const Region& elements, const AccessDetail& detail,
                int parameter = 0);
AccessDetail detail_of(const Task& task, const TaskAccess& access);

/// Counts the task among its buffers' `queued_kernels`, or takes it off.
void count_queued(const Task& task, int change);

}  // namespace tandem::detail
