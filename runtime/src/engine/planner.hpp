#pragma once

#include <tandem/memory/memory.hpp>
#include <tandem/scheduler/cost_model.hpp>

#include "engine/device_table.hpp"
#include "engine/task.hpp"

#include <memory>
#include <vector>

namespace tandem::detail {

/// Tells the scheduler what the devices and the memory look like for a dispatch, and keeps what it learns.
class Planner {
public:
    /// What is known of a chunk before it runs.
    struct Forecast {
        bool brief;
        bool worth_timing;
    };

    Planner(const DeviceTable& devices, const Memory& memory, std::shared_ptr<const Policy> policy)
        : devices_(devices), memory_(memory), policy_(std::move(policy)) {}

    /// Chooses the task's workgroup if it has none, and begins its split. Throws Error if no device can run it.
    void plan(Task& task);

    /// As `plan`, but false unless the plan is for `device` alone. It leaves errors for a later `plan` to find.
    bool try_plan_for(Task& task, DeviceId device);

    Forecast forecast(const Task& task, DeviceId device, Range slices);

    /// Feeds the end of a chunk back to the split and, if it was timed, to the cost model.
    void observe(Task& task, std::size_t slot, Range slices, std::optional<double> seconds);

private:
    DeviceSet allowed_devices(const Task& task) const {
        return task.devices ? *task.devices & devices_.working() : devices_.listed();
    }

    void find_candidates(const Task& task);
    void estimate(const Task& task, Candidate& candidate);
    [[noreturn]] void refuse(const Task& task) const;

    const DeviceTable& devices_;
    const Memory& memory_;
    std::shared_ptr<const Policy> policy_;
    CostModel costs_;
    std::vector<Candidate> candidates_;
};

}  // namespace tandem::detail
