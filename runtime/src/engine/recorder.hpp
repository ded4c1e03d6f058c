#pragma once

#include <tandem/memory/memory.hpp>
#include <tandem/runtime/workload.hpp>

#include "engine/device_table.hpp"
#include "engine/task.hpp"

#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace tandem::detail {

/// Writes down a runtime's tasks and the waits of its host as a Workload. Under the engine's lock.
///
/// The host's own time between two steps is that between their admissions, less any that it spent waiting.
class Recorder {
public:
    Recorder(const DeviceTable& devices, const Memory& memory) : devices_(devices), memory_(memory) {}

    /// Once the task has its edges.
    void note_admission(Task& task);
    void note_chunk(const Task& task, double seconds);
    void note_end(const Task& task);

    /// A thread starts to wait for `task`, and goes on.
    void note_wait(const Task& task);
    void note_resumption() { host_time_ = now_seconds(); }

    /// A task that waits is part of the host's program: its time shows between the steps that it submits, not in its
    /// own.
    void note_director(const Task& task) { directors_.insert(task.step); }

    /// The steps since the last call. Those that have not ended, or have failed, only order the others.
    Workload take(const CostModel& costs);
    Index dropped() const { return dropped_; }

private:
    /// By device, in seconds per work.
    struct Times {
        std::vector<Estimate> alone;
        std::vector<Estimate> shared;
    };

    Workload::Step* add_step();
    Workload::Step* step_of(const Task& task);
    Workload::Access describe(const Task& task, const TaskAccess& access);
    void describe_kernel(const Task& task, Workload::Step& step);

    const DeviceTable& devices_;
    const Memory& memory_;
    Workload workload_;
    /// The steps that were taken out already.
    Index first_step_ = 0;
    Index dropped_ = 0;
    std::optional<double> host_time_;
    std::map<std::tuple<const KernelCode*, std::string, SizeClass>, int> kernel_numbers_;
    std::vector<Times> times_;
    std::set<Index> directors_;
};

}  // namespace tandem::detail
