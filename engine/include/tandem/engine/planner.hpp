#pragma once

#include <tandem/devices/device_table.hpp>
#include <tandem/devices/power.hpp>
#include <tandem/engine/gpu_starter.hpp>
#include <tandem/engine/run.hpp>
#include <tandem/tasks/workers.hpp>

#include <array>
#include <functional>
#include <memory>
#include <vector>

namespace tandem::detail {

/// Reads sensors and turns knobs for the planner. No call waits for the hardware, or calls the planner. Any thread.
class PowerWatch {
public:
    /// What the planner would like a device to be set to.
    struct Wish {
        /// A part of the highest.
        double clock = 1;
        std::optional<double> limit_watts = {};

        friend bool operator==(const Wish&, const Wish&) = default;
    };

    virtual void add_device(const DeviceInfo& device) = 0;
    virtual void watch_clocks() = 0;
    virtual void watch_energy() = 0;
    virtual void wish(DeviceId device, const Wish& wish) = 0;

protected:
    ~PowerWatch() = default;
};

/// Tells the scheduler what the devices and the memory look like for a dispatch, and keeps what it learns. Any thread.
/// Its lock covers the scheduler's arithmetic, and no policy or footprint function.
class Planner {
public:
    struct Settings {
        std::shared_ptr<const Policy> policy;
        bool is_checked = false;
        PowerOptions power = {};
        CostModel costs = {};
    };

    Planner(const DeviceTable& devices, const Workers& workers, const GpuStarter& starter, PowerWatch& watch,
            Settings settings)
        : devices_(devices), workers_(workers), starter_(starter), watch_(watch), settings_(std::move(settings)) {}

    void add_device(const DeviceInfo& info);
    /// Calls `function` under the lock.
    void with_models(const std::function<void(CostModel&, Governor&)>& function);
    /// The same, for others who draw on the budget.
    void with_trials(const std::function<void(TrialBudget&)>& function);

    /// Chooses the workgroup if there is none, and begins the split. Throws Error if no device can run the task.
    void plan(Work& work, std::optional<DeviceId> chained_on = {});
    /// Lets the devices that have started since then join a split that expects them.
    void admit_new_devices(Work& work);
    /// For a task with a LateCode: blocks until a device that it may use has its code, or all have if none could join
    /// later. Throws UsageError if the compilers refuse it. If there are none, it returns what to install.
    std::string await_code(const Task& task) const;

    /// The one device that could run the task, if that is an accelerator.
    std::optional<DeviceId> only_accelerator(const Task& task) const;
    /// The slices of a task that has to wait which `device` is likely to get: those that it had the last time.
    Range likely_slices(Task& task, DeviceId device);

    /// A plan is carried out between these two calls. If the first throws, it has not begun.
    void note_start(Work& work);
    void note_end(const Work& work);
    /// As `Split::next`.
    Range next_chunk(Work& work, std::size_t slot, double now, RunningChunk* cpu);

    /// A run lies between these two calls. The first sets whether it is brief, its likely time, and whether to time it.
    /// The second feeds its time back to the split and the cost model, unless its task has failed.
    void note_start(Run& run);
    void note_end(Run& run);
    void observe(const TransferLog::Entry& copy);

    /// When the first of the busy accelerators should be done, or 0. Relaxed: it only paces polling.
    double due_time() const { return due_time_.load(std::memory_order_relaxed); }

private:
    /// Making a plan costs as much as launching a brief kernel. So a plan that gives all of one to a device, and that
    /// nothing about its data could change, serves the next dispatches of that kind too. It is then made, and timed,
    /// afresh.
    struct KeptPlan {
        /// What makes dispatches of a kind.
        struct Kind {
            const KernelCode* code = nullptr;
            Index items = 0;
            Index scratch_bytes = 0;
            double work_per_item = 0;
            DeviceSet allowed = {};

            friend bool operator==(const Kind&, const Kind&) = default;
        };

        static constexpr int uses = 63;

        Kind kind = {};
        DeviceId device = cpu_device;
        /// No other device could have run it. Otherwise the plan holds only behind work on that same device.
        bool is_only_choice = false;
        double seconds = 0;
        double advantage_seconds = 0;
        const char* reason = "";
        int uses_left = 0;
    };

    using Eligibles = boost::container::small_vector<Eligible, 4>;

    // planner.cpp
    KeptPlan::Kind kind_of(const Work& work) const;
    KeptPlan& kept_plan_for(const KeptPlan::Kind& kind);
    bool reuse_plan(Work& work, std::optional<DeviceId> chained_on);
    void give_all_to(Work& work, DeviceId device, const char* reason, double seconds = 0,
                     double advantage_seconds = 0) const;
    DeviceSet allowed_devices(const Task& task) const;
    DeviceSet eligible_devices(const Task& task) const;
    [[noreturn]] void refuse(const Task& task) const;
    bool suits_resident_stream(const Work& work) const;
    bool expects_devices(const Work& work) const;
    int arrivals(const Work& work) const;
    const Policy& policy_of(const KernelOptions& options) const {
        return options.policy != nullptr ? **options.policy : *settings_.policy;
    }
    Facts describe(const Work& work, Eligibles& eligibles) const;
    void count_rows(Work& work, std::optional<DeviceId> chained_on) const;

    // learning.cpp
    DeviceSet sharing_memory(const Work& work) const;
    void wish_for_settings(const Work& work);
    double cpu_seconds(const Run& run) const;

    const DeviceTable& devices_;
    const Workers& workers_;
    const GpuStarter& starter_;
    PowerWatch& watch_;
    Settings settings_;
    std::atomic<double> due_time_{0};

    alignas(64) SpinLock lock_;
    Scheduler scheduler_{std::move(settings_.costs), now_seconds()};
    int runs_on_cpu_ = 0;
    /// Two kinds that meet in one place only cost each other a plan.
    std::array<KeptPlan, 256> kept_plans_{};
};

}  // namespace tandem::detail
