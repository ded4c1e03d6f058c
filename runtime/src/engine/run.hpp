#pragma once

#include <tandem/devices/cpu/cpu_job.hpp>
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
struct Run : CpuJob {
    Task* task = nullptr;
    std::size_t slot = 0;
    DeviceId device = cpu_device;
    Launch launch;

    /// One of each for every parameter. An append has an empty use, and only an append on an accelerator has a segment.
    std::vector<Use> uses;
    std::vector<Binding> bindings;
    std::vector<std::shared_ptr<Segment>> segments;
    /// What the updated footprints held before the first attempt, in case a list overflows.
    std::vector<Block> backups;

    Fence fence;
    bool is_timed = false;
    double seconds = 0;
};

}  // namespace tandem::detail
