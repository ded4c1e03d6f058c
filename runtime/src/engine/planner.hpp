#pragma once

#include <tandem/memory/memory.hpp>
#include <tandem/runtime/runtime.hpp>
#include <tandem/scheduler/governor.hpp>

#include "engine/device_table.hpp"
#include "engine/routines.hpp"
#include "engine/run.hpp"
#include "engine/task.hpp"

#include <array>
#include <memory>
#include <vector>

namespace tandem::detail {

class PowerMonitor;

/// Tells the scheduler what the devices and the memory look like for a dispatch, and keeps what it learns.
/// Under the engine's lock.
class Planner {
public:
    Planner(const DeviceTable& devices, Memory& memory, PowerMonitor& monitor, const RuntimeOptions& options)
        : devices_(devices),
          memory_(memory),
          monitor_(monitor),
          policy_(options.policy),
          checked_(options.checked),
          power_(options.power) {}

    CostModel& costs() { return costs_; }
    Governor& governor() { return governor_; }

    void add_device(const DeviceInfo& info);
    /// `clock` is a part of the device's highest.
    void note_clock(DeviceId device, double clock);

    /// Chooses the task's workgroup if it has none, and begins its split or routine. Throws Error if no device can run
    /// it. False if every device is still being measured on this kernel: ask again when a dispatch has ended.
    bool plan(Task& task, std::optional<DeviceId> chained_on = {});

    /// As `plan`, for a task whose predecessors are all in the streams of `device`. False unless the plan is for that
    /// device alone. It leaves errors for a later `plan` to find.
    bool plan_chained(Task& task, DeviceId device);

    /// The one device that could run the task, if that is an accelerator.
    std::optional<DeviceId> only_accelerator(const Task& task);

    /// A plan is carried out between these two calls.
    void note_start(Task& task);
    void note_end(Task& task);

    /// `change` is 1 when a host task is posted to the CPU, and -1 when it has ended.
    void count_host_tasks(int change) { host_tasks_ += change; }

    /// When the first of the busy accelerators should be done, or 0.
    double due_time() const;

    /// Whether the task's best device may depend on how many more kernels will use its data.
    bool hinges_on_reuse(const Task& task) const;

    /// Starts to copy the finished inputs of a task that has to wait, to where its kernel ran the last time.
    void prefetch(Task& task);

    /// Sets what is known of a chunk before it runs: whether it is brief, its likely time, and whether to time it.
    void forecast(Run& run);

    /// What a timed chunk that has ended on the CPU should be expected to take next time.
    double cpu_seconds(const Run& run);

    /// These two feed a completed operation back to the split and the cost model.
    void observe(const Run& run, double now);
    void observe(const TransferLog::Entry& copy);

private:
    /// The dispatches that a device has, and when they should be done.
    struct Load {
        int dispatches = 0;
        double busy_until = 0;
    };

    bool suits_resident_stream(const Task& task) const;
    bool follow_routine(Task& task, std::optional<DeviceId> chained_on);
    void govern(Task& task, const Situation& situation, const Policy& policy, double now);
    void wish_for_settings(const Task& task);
    DeviceSet sharing_memory(const Task& task) const;
    void add_load(DeviceId device, double now, double seconds);
    DeviceSet allowed_devices(const Task& task) const;
    bool may_need_upload(const TaskAccess& access) const;

    void find_candidates(const Task& task);
    [[noreturn]] void refuse(const Task& task) const;
    void find_subject(Task& task);
    void estimate(const Task& task, Candidate& candidate, bool divisible, double now);
    void account_for_host_tasks(const Task& task, Candidate& cpu);

    const DeviceTable& devices_;
    Memory& memory_;
    PowerMonitor& monitor_;
    std::shared_ptr<const Policy> policy_;
    bool checked_;
    const PowerOptions& power_;
    CostModel costs_;
    Governor governor_;
    Routines routines_;
    std::vector<Candidate> candidates_;
    std::array<Load, DeviceSet::capacity> loads_{};
    int host_tasks_ = 0;
};

}  // namespace tandem::detail
