#pragma once

#include "engine/task.hpp"

#include <array>
#include <cstdint>
#include <optional>

namespace tandem::detail {

/// Remembers plans that put a brief kernel on one accelerator in one piece. Making a plan costs a third of a launch, so
/// the next dispatches of the same kind follow it unexamined, and only one in 64 is planned, and timed, afresh.
class Routines {
public:
    struct Routine {
        const KernelCode* code = nullptr;
        Index items = 0;
        Index scratch_bytes = 0;
        double work_per_item = 0;
        std::optional<DeviceSet> devices = {};

        DeviceId device = cpu_device;
        /// No other device could have run it. Otherwise the plan holds only behind work on that same device.
        bool is_only_choice = false;
        double seconds = 0;
        int uses_left = 0;
    };

    void remember(const Task& task, DeviceId device, bool is_only_choice, double seconds) {
        slot_of(task) = {task.code,
                         task.geometry.grid.size(),
                         task.geometry.scratch_bytes,
                         task.work_per_item,
                         task.devices,
                         device,
                         is_only_choice,
                         seconds,
                         uses};
    }

    /// The routine that the task is of a kind with, used up or not.
    Routine* find(const Task& task) {
        Routine& routine = slot_of(task);
        const bool alike = routine.code == task.code && routine.items == task.geometry.grid.size() &&
                           routine.scratch_bytes == task.geometry.scratch_bytes &&
                           routine.work_per_item == task.work_per_item && routine.devices == task.devices;
        return alike ? &routine : nullptr;
    }

    /// For when the devices have changed.
    void forget_all() { slots_ = {}; }

private:
    static constexpr int uses = 63;

    /// Two kinds that meet in one slot only cost each other a plan.
    Routine& slot_of(const Task& task) {
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        const std::uint64_t key = reinterpret_cast<std::uintptr_t>(task.code) + task.geometry.grid.size();
        return slots_[key * golden_ratio >> 56];
    }

    std::array<Routine, 256> slots_{};
};

}  // namespace tandem::detail
