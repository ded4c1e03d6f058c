#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
#include <tandem/devices/launch_check.hpp>
#include <tandem/memory/memory.hpp>

#include "engine/task.hpp"

#include <memory>
#include <vector>

namespace tandem::detail {

/// What one chunk on an accelerator appends to one list.
struct Segment {
    /// In elements.
    Index room = 0;
    /// The dispatch promised to stay within the room.
    bool is_bounded = false;
    bool is_on_host = false;
    /// It became the list's only window before the kernel ran.
    bool is_adopted = false;
    Block elements;
    Block counter;
    /// The host's copy of the counter, valid once the chunk has completed.
    Block counted;

    std::uint64_t* count_on_device() const { return reinterpret_cast<std::uint64_t*>(counter.data()); }
    Index count() const { return *reinterpret_cast<const Index*>(counted.data()); }
};

/// One chunk of a task on one device, from the plan to its end. Pooled, like a task.
struct Run final : CpuJob, RunningChunk, TemporarySource {
    explicit Run(Memory& owner) : memory(owner) {}

    Range unclaimed() const override;
    Index cut_at(Index position) override;

    void* allocate_temporary(Index bytes) override;

    Memory& memory;
    Task* task = nullptr;
    std::size_t slot = 0;
    DeviceId device = cpu_device;
    /// Those of the launch, less any that the CPU has given back since.
    Range slices;
    /// The same on the scale of the task's split.
    Range positions;
    Launch launch;
    /// That of the launch, or one for each step of a fused task, and where an accelerator reports on them.
    std::vector<LaunchCheck> checks;
    Block reports;

    /// One of each for every parameter. An append has an empty use, and only an append on an accelerator has a segment.
    std::vector<Range> footprints;
    std::vector<Use> uses;
    std::vector<Binding> bindings;
    std::vector<std::shared_ptr<Segment>> segments;
    /// What the updated footprints held before the first attempt, in case a list overflows.
    std::vector<Block> backups;
    /// By parameter, where an accelerator leaves its totals unless it writes them to their buffers itself.
    std::vector<Block> totals;
    bool fills_totals = false;
    /// It writes an element that another chunk writes too, so it waits until no other is under way.
    bool shares_writes = false;
    bool is_under_way = false;
    /// It is no chunk, but stores the totals of its task.
    bool is_delivery = false;
    /// What a native body has asked for.
    std::vector<Block> temporaries;
    /// Those of the steps of a fused task.
    std::vector<Binding> step_bindings;

    Fence fence;
    /// On the CPU, the most that may work on it.
    int threads = 1;
    /// The governor has been told that it began.
    bool is_governed = false;
    bool is_timed = false;
    Timing timing;
    double issue_time = 0;
    /// Set by the last thread to leave a timed job on the CPU.
    double end_time = 0;
    /// It had its device to itself and needed no copy, so the time from issue to end is its own.
    bool is_undisturbed = false;
};

/// Memory that `device` can reach: its own if that is wanted and it has room, else the host's. Throws Error.
Block reachable_block(Memory& memory, DeviceId device, Index bytes, bool& on_host);

/// The elements of `access` that some slices of a started task touch.
Range footprint_of(const Task& task, const TaskAccess& access, Range slices);

/// The segment that holds the length of the task's grid, while only a device knows it.
const Segment* uncounted_grid(const Task& task);

/// Fills in the run's footprints and uses, from its task's accesses. Throws Error for a faulty footprint function.
void describe_uses(Run& run);

/// The failure that has left some of the uses without a value, as the loss of a device can at any time.
SharedFailure missing_input(const Run& run);

/// Fills in the run's bindings, once its uses have their addresses.
void bind(Run& run);

}  // namespace tandem::detail
